"""Tests `warmjit link` with nvJitLink."""

import contextlib
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import nvjitlink
import pytest
from conftest import OLD_LINKER
from elf import EM_CUDA, Elf
from harness import PHYSICS, bulky, kernel, until, write, write_entry
from nvrtc import Request
from wire import compile_body

ARCH = ("--arch", "sm_90")


@pytest.fixture(autouse=True)
def files(offline, tmp_path, monkeypatch):
    shutil.copytree(offline, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def assert_linked(code, constant=12345.0):
    elf = Elf.parse(code)
    assert elf.machine == EM_CUDA and 90 in (elf.flags & 0xFF, elf.flags >> 8 & 0xFF)
    assert "apply" in elf.defined and "conductivity" not in elf.undefined and elf.holds(constant)
    return elf


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        ("entry.cubin physics.o", []),
        ("entry.ptx libphysics.a", []),
        ("entry.cubin physics.fatbin", ["-verbose"]),
        ("entry.ltoir physics-lto.o", ["-lto"]),
        ("entry.ltoir physics.o", ["-lto"]),
        ("entry.ltoir physics-lto.o", ["-lto", "-ptx"]),
    ],
)
def test_each_kind_of_input_links_as_it_does_directly(warmjit, linker, inputs, options):
    log, code = nvjitlink.link(linker, ["-arch=sm_90", *options], list(map(Path, inputs.split())))
    flags = {"-lto": ["--lto"], "-ptx": ["--emit", "ptx"], "-verbose": ["--", "-verbose"]}
    arguments = [*inputs.split(), *ARCH, "-o", "out", *(f for o in options for f in flags[o])]
    for cache in ("miss", "hit", "hit"):
        report = warmjit.json("link", *arguments)
        assert (report["cache"], report["log"], Path("out").read_bytes()) == (cache, log, code)
        if cache == "hit":
            warmjit.stop()
    assert ("registers" in log) == ("-verbose" in options)
    if "-ptx" in options:
        assert b".entry apply" in code and b"0f4640E400" in code  # 12345
    else:
        assert ("conductivity" in assert_linked(code).defined) == ("physics-lto.o" not in inputs)


def test_inputs_are_recognised_by_content_and_keyed_by_it(warmjit, nvcc):
    Path("entry.ptx").rename("a.cu")
    original = Path("physics.o").rename("b").read_bytes()

    def link():
        return warmjit.json("link", "a.cu", "b", *ARCH, "-o", "out")["cache"]

    assert link() == "miss"
    nvcc(
        write(Path("new.cu"), PHYSICS.read_text().replace("12345", "54321")),
        "b",
        "-dc",
        "-arch=sm_90",
    )
    assert link() == "miss" and warmjit.reason() == "input b changed"
    assert_linked(Path("out").read_bytes(), 54321.0)
    Path("b").write_bytes(original)
    assert link() == "hit"
    assert_linked(Path("out").read_bytes())


@pytest.mark.parametrize("lto", [[], ["--lto"]])
@pytest.mark.parametrize("daemon", [True, False])
def test_sources_are_compiled_and_linked_in_one_call(warmjit, lto, daemon):
    write(Path("inc/h.h"), "#define FACTOR 777.0f\n")
    write(Path("t.cu"), "#warning first\ntemplate <class T> __global__ void t(T *x) { *x = 1; }\n")
    write(
        Path("u.cu"),
        "#include <h.h>\n#warning second\n__global__ void u(float *x) { *x *= FACTOR; }",
    )
    inputs = ("t.cu", "entry.cu", "physics-lto.o" if lto else "physics.o", "u.cu")
    arguments = (*inputs, *ARCH, *lto, "-Iinc", "-DSCALE=3", "--name-expr=t<int>", "-o", "out")
    report = warmjit.json("link", *arguments, env={"WARMJIT_DISABLE": str(int(not daemon))})
    elf = assert_linked(Path("out").read_bytes())
    assert report["lowered"] == {"t<int>": "_Z1tIiEvPT_"} and "_Z1tIiEvPT_" in elf.defined
    assert report["log"].index("first") < report["log"].index("second") and elf.holds(777.0)
    if not daemon:
        assert report["cache"] == "bypass"
        return
    assert (report["cache"], warmjit.stats()["compiles"]) == ("miss", 4)
    again = warmjit.json("link", *arguments)
    assert report.pop("saved_seconds") == 0 < again.pop("saved_seconds")
    assert again == report | {"cache": "hit"}

    write(Path("inc/h.h"), "#define FACTOR 888.0f\n")
    assert warmjit.json("link", *arguments)["cache"] == "miss"
    assert Elf.parse(Path("out").read_bytes()).holds(888.0) and warmjit.stats()["compiles"] == 6
    alone = ("entry.cu", *ARCH, "--", "-dlto" if lto else "-rdc=true", "-Iinc", "-DSCALE=3")
    assert warmjit.json("compile", *alone)["cache"] == "hit"


def test_units_compile_at_once_and_ranks_share_them(warmjit, gate):
    write(Path("other.cu"), kernel(1).source)
    arguments = ("link", "entry.cu", "other.cu", "physics.o", *ARCH, "-DSCALE=3", gate.option)
    with contextlib.ExitStack() as stack:
        ranks = [stack.enter_context(warmjit.spawn(*arguments)) for _ in range(8)]
        held = [gate.next(), gate.next()]
        until(lambda: warmjit.status()["pending"] == 8)
        ranks.pop().kill()
        gate.open()
        for one in held:
            one.release()
        assert [rank.wait() for rank in ranks] == [0] * 7
    assert warmjit.stats()["compiles"] == 3


@pytest.mark.parametrize("disable", ["0", "1"])
def test_a_unit_that_does_not_compile_stops_the_link(warmjit, disable):
    write(Path("bad.cu"), "nonsense")
    arguments = ("link", "entry.cu", "bad.cu", "physics.o", *ARCH)
    log = warmjit.run(*arguments, status=1, env={"WARMJIT_DISABLE": disable}).stderr
    assert '"SCALE" is undefined' in log and "bad.cu(1): error" in log


def test_a_unit_that_ptxas_rejects_gives_its_ptx(warmjit, installed, linker):
    """The PTX is more than the socket takes at once, so the reply outlives the request."""
    unit = bulky(1, 50000)
    source = unit.source + '__global__ void late() { asm("nonsense;"); }'
    unit = replace(unit, source=source, options=("-arch=sm_90", "-rdc=true"))
    expected = installed.compile(replace(unit, options=("-arch=compute_90", "-rdc=true")))
    assert installed.compile(unit).status != 0 and len(expected.outputs["ptx"]) > 500_000
    body = compile_body(Request("", ("-arch=sm_90",)), linker)
    body |= {"compiler": "nvjitlink", "inputs": [{"compile": compile_body(unit, installed.path)}]}
    # A failure's outputs go only to a request that asks for every output.
    body["outputs"].append("text")
    assert warmjit.ask("link", body)["outputs"] == expected.outputs


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("entry.cubin --arch sm_90", 1, "Undefined reference to 'conductivity'"),
        ("entry.ltoir --arch sm_90 --lto", 1, "extern function 'conductivity'"),
        ("entry.cubin physics.o --arch sm_80", 1, "entry.cubin was compiled for sm_90, not sm_80"),
        ("entry.ltoir physics.o --arch sm_90", 1, "entry.ltoir holds LTO IR; link with LTO"),
        ("entry.cubin gone.o --arch sm_90", 2, "cannot read gone.o"),
        ("entry.cubin thin.a --arch sm_90", 2, "thin.a is a thin archive"),
        ("entry.cubin /dev/null --arch sm_90", 2, "/dev/null is of no known kind"),
        ("entry.cubin /etc/passwd --arch sm_90", 2, "/etc/passwd is text"),
        ("entry.cubin --arch sm_11", 2, "unknown target sm_11"),
        ("entry.cubin --arch sm_90 -- -fast", 2, "unrecognized option: -fast"),
        ("entry.cubin --arch sm_90 --emit ptx", 2, "-ptx requires -lto"),
        ("entry.cubin --arch sm_90 -DX", 2, "are for sources"),
        ("entry.cubin --arch sm_90 -o entry.cubin", 2, "would overwrite"),
    ],
)
def test_failures_name_their_cause(warmjit, arguments, status, words):
    log = warmjit.run("link", *arguments.split(), status=status).stderr
    assert words in log and (status == 1 or log.count("\n") == 1)


@pytest.mark.parametrize("entry", ["entry.cubin", "entry.ptx", "entry.ltoir", "entry.cu"])
def test_a_linker_older_than_the_compiler_names_both(warmjit, releases, tmp_path, entry):
    write_entry(tmp_path, releases("13.5"))
    warmjit.set(NVRTC=releases("13.5").path, NVJITLINK=OLD_LINKER)
    extra = ["-DSCALE=3"] if entry == "entry.cu" else []
    log = warmjit.run("link", entry, *ARCH, "--lto", *extra, status=1).stderr
    assert f"{entry} was compiled by CUDA 13.5, but the linker is nvJitLink 12.9" in log


def test_a_linker_older_than_an_objects_compiler_names_both(warmjit):
    warmjit.set(NVJITLINK=OLD_LINKER)
    log = warmjit.run("link", "physics-lto.o", *ARCH, "--lto", status=1).stderr
    assert "physics-lto.o was compiled by CUDA 13." in log and "nvJitLink 12.9" in log


def test_what_the_linker_only_prints_is_passed_on(warmjit):
    for _ in range(2):
        run = warmjit.run("link", "entry.cubin", "physics.o", "entry.ptx", *ARCH)
        assert "Multiple definition of 'apply'" in run.stderr


def test_the_example(warmjit, build):
    example = [build / "examples/link", "physics-lto.o", "sm_90"]
    assert_linked(
        subprocess.run(example, env=warmjit.env, stdout=subprocess.PIPE, check=True).stdout
    )
