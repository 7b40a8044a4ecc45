"""ptxas and tileiras give their own answers through warmjit, whatever their files are called.

`make soak` runs the random tests at length: SOAK_PROGRAM_CASES is the number of cases for each.
"""

import os
import random
import shutil
from collections import Counter

import pytest
from harness import cc, kernel, write
from nvcc import NVCC
from programs import (
    EARLIER_OUTPUTS,
    OLD_PTXAS,
    PTXAS,
    SEED,
    TILEIRAS,
    Programs,
    case_count,
    ptx,
)

ARCH = "-arch=sm_90"


@pytest.fixture
def programs(warmjit, sanitizer_runtime, tmp_path):
    for name in ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"):  # or tileiras uses that toolkit
        warmjit.env.pop(name, None)
    instance = Programs(warmjit, tmp_path / "work")
    write(instance.place / "k.ptx", ptx(1))
    return instance


# ---- ptxas ----


def test_the_names_of_the_source_and_the_output_are_not_in_the_key(programs):
    assert programs.check(PTXAS, ARCH, "k.ptx", "-v", "-o", "a.cubin") == "miss"
    other = write(programs.place / "tmp/tempfile-node.site-1", ptx(1))
    assert programs.check(PTXAS, other, "-o", "out/tempfile-2", ARCH, "-v") == "hit"
    assert programs.check(PTXAS, ARCH, "-v", "k.ptx", launcher=()) == "hit"
    assert list(programs.last.files) == ["elf.o"]
    other.write_text(ptx(2))
    assert programs.check(PTXAS, ARCH, "-v", other) == "miss"


def test_messages_name_the_callers_source_and_a_failure_keeps_the_old_output(programs):
    for name, outcome in (("bad.ptx", "miss"), ("out/no extension", "hit")):
        write(programs.place / name, ptx(1, statement="zork;"))
        earlier = [("elf.o", "a file")]
        assert programs.check(PTXAS, ARCH, name, status=255, earlier=earlier) == outcome
        assert name.encode() in programs.last.log and not programs.last.files


def test_debug_information_has_the_callers_names(programs):
    write(programs.place / "g.ptx", ptx(1, debug=True, lines="k.cu"))
    outcomes = [programs.check(PTXAS, ARCH, "-g", "g.ptx", "-o", name) for name in "aba"]
    assert outcomes == ["miss", "miss", "hit"]
    assert b"g.ptx -g  -o a " in programs.last.files["a"][1]


def test_line_information_has_the_time_of_the_file_that_it_names(programs):
    write(programs.place / "k.ptx", ptx(1, lines="k.cu"))
    command = (PTXAS, ARCH, "k.ptx")
    assert [programs.check(*command), programs.check(*command)] == ["miss", "hit"]
    named = write(programs.place / "k.cu", "\n")
    assert programs.check(*command) == "miss"
    os.utime(named, (1, 1))
    assert [programs.check(*command), programs.check(*command)] == ["miss", "hit"]
    named.unlink()
    named.mkdir()
    for seconds in (1, 2):
        os.utime(named, (seconds, seconds))
        programs.check(*command)


@pytest.mark.parametrize(
    ("arguments", "outcome"),
    [
        ("--version", ""),
        ("k.ptx -optf /dev/null", "bypass"),
        ("k.ptx k.ptx", "bypass"),
        ("k.ptx --zork", "bypass"),
        ("absent.ptx", "bypass"),
        ("k.ptx -o nowhere/k.cubin", "miss, bypass"),
    ],
)
def test_anything_else_is_left_to_ptxas(programs, arguments, outcome):
    assert programs.check(PTXAS, ARCH, *arguments.split(), status=None) == outcome


def test_ptxas_is_left_alone_when_skipped_or_started_by_another_compiler(programs):
    assert programs.check(PTXAS, ARCH, "k.ptx", env={"WARMJIT_SKIP": "ptxas"}) == ""
    write(programs.place / "k.cu", kernel(1).source)
    programs.warmjit.set(JOBS=1)
    nvcc = (NVCC, "-cubin", ARCH, "k.cu")
    assert programs.check(*nvcc) == "miss"
    assert programs.check(*nvcc, "-odir", "out") == "bypass"
    assert programs.check(*nvcc, env={"WARMJIT_SKIP": "nvcc"}) == ""
    as_triton = write(programs.place / "tmp1234.ptx", ptx(1))
    assert programs.check(PTXAS, ARCH, as_triton, "-o", f"{as_triton}.o") == ""


def test_a_result_of_ptxas_travels_without_its_source(programs, node):
    programs.check_elsewhere(node, (PTXAS, ARCH, "k.ptx"), (programs.place / "k.ptx").unlink)


# ---- tileiras ----


def as_cuda_tile(source, tileiras=TILEIRAS):
    remarks = ("--remark-format=yaml", "--remarks=all", f"--remarks-output-file={source}.yaml")
    return (
        tileiras,
        source,
        "-o",
        f"{source}.cubin",
        "--gpu-name",
        "sm_100",
        "--lineinfo",
        *remarks,
    )


def test_tileiras_gives_its_cubin_and_its_remarks_under_any_names(programs, bytecode, node):
    first = shutil.copy(bytecode / "16.bytecode", programs.place / "first")
    second = shutil.copy(first, programs.place / "out/second.bytecode")
    assert [programs.check(*as_cuda_tile(name)) for name in (first, second)] == ["miss", "hit"]
    assert len(programs.last.files) == 2
    assert programs.check(*as_cuda_tile(first), env={"WARMJIT_SKIP": "tileiras"}) == ""
    assert programs.check(*as_cuda_tile(first), env={"WARMJIT_VERIFY": 1}) == "hit"
    assert programs.check(*as_cuda_tile(first), "@/dev/null") == "bypass"
    remarks = (TILEIRAS, first, "--gpu-name=sm_100", "--remarks=all", "--remark-format=yaml")
    for path in ("./k.cubin", "nowhere/remarks"):
        outputs = ("-o", "k.cubin", f"--remarks-output-file={path}")
        assert programs.check(*remarks, *outputs, status=None).endswith("bypass")
    programs.check_elsewhere(node, as_cuda_tile(first), first.unlink)


def test_the_library_and_the_ptxas_that_tileiras_uses_are_dependencies(
    programs, bytecode, tmp_path
):
    real, toolkit = TILEIRAS.parents[1], tmp_path / "toolkit"
    for name in ("bin/ptxas", "lib/libnvvm.so.4"):
        (toolkit / name).parent.mkdir(parents=True)
        (toolkit / name).symlink_to(real / name)
    command = (TILEIRAS, bytecode / "16.bytecode", "--gpu-name=sm_100")
    options = {"env": {"CUDA_HOME": toolkit}, "status": None}
    assert [programs.check(*command, **options) for _ in range(2)] == ["miss", "hit"]
    assert programs.last.status == 0
    (toolkit / "bin/ptxas").unlink()
    wrapping = (f'-DREAL_PTXAS="{real}/bin/ptxas"', '-DEXTRA_OPTION="--maxrregcount=24"')
    cc("ptxas_wrapper.c", toolkit / "bin/ptxas", *wrapping)
    assert programs.check(*command, **options) == "miss"
    assert "ptxas" in programs.warmjit.reason()
    (toolkit / "lib/libnvvm.so.4").unlink()
    assert "hit" not in programs.check(*command, **options)


# ---- Random commands ----


def random_name(generator, place):
    directory = generator.choice(["", "./", "out/", f"{place}/", f"{place}/out/../"])
    return directory + generator.choice(["a", "b.ptx", "c d.x", "e.f.g", "%s", "é"])


def compare_random_commands(programs, title, count, make_case):
    """`make_case` returns a source's bytes and a list of options, each a list of words."""
    generator = random.Random(f"{title} {SEED}")
    seen = Counter()
    for _ in range(count):
        program, source, options = make_case(generator)
        for _ in range(2):  # the same again, under other names
            name = random_name(generator, programs.place)
            (programs.place / name).write_bytes(source)
            output = random_name(generator, programs.place) + ".out"
            naming = generator.choice([["-o", output], [f"--output-file={output}"], []])
            parts = list(options)
            for part in ([name], naming):
                parts.insert(generator.randint(0, len(parts)), part)
            earlier = [(output if naming else "elf.o", generator.choice(EARLIER_OUTPUTS))]
            words = [word for part in parts for word in part]
            outcome = programs.check(program, *words, earlier=earlier, status=None)
            seen[outcome] += 1
            seen["failed"] += programs.last.status != 0
            (programs.place / name).unlink()
    print(f"\n{title}: no difference in {2 * count} commands: {dict(seen)}")
    assert seen["hit"] and seen["failed"] < count


def test_random_commands_of_ptxas(programs):
    named = write(programs.place / "k.cu", "\n")
    choices = (
        "-v|-O1|--opt-level 2|-lineinfo|-c|--warn-on-spills|-fmad=false|-maxrregcount 8|-w|-e k"
    )

    def make_case(generator):
        if generator.random() < 0.2:
            os.utime(named, (1, generator.randint(1, 3)))
        debug = generator.random() < 0.15
        lines = generator.choice([None, "k.cu", named, "absent.cu"]) or ("k.cu" if debug else None)
        statement = generator.choice([""] * 5 + ["zork;", '.pragma "zork";'])
        source = ptx(generator.randint(1, 3), debug, lines, statement)
        options = [text.split() for text in generator.sample(choices.split("|"), 2)]
        options.append(["--gpu-name", generator.choice(["sm_80", "sm_90"])])
        if debug:
            options = [["-g"], options[-1]]
        return generator.choice([PTXAS, OLD_PTXAS]), source.encode(), options

    compare_random_commands(programs, "ptxas", case_count(15), make_case)


def test_random_commands_of_tileiras(programs, bytecode):
    choices = ["-O1", "--lineinfo", "-g -O0", "--opt-level=2", "--sanitize=memcheck"]
    remarks = "--remarks=all --remark-format=yaml --remarks-output-file=out/remarks"

    def make_case(generator):
        if generator.random() < 0.2:
            os.utime(bytecode / "tile_kernels.py", (1, generator.randint(1, 3)))
        source = (bytecode / f"{generator.choice([16, 32, 64])}.bytecode").read_bytes()
        if generator.random() < 0.1:
            source = source[:5]
        options = [generator.choice(choices), generator.choice(["", "--remarks=all", remarks])]
        options.append(f"--gpu-name {generator.choice(['sm_100', 'sm_120'])}")
        return TILEIRAS, source, [text.split() for text in options]

    compare_random_commands(programs, "tileiras", case_count(4), make_case)
