"""A served nvcc gives the real nvcc's answer and is never stale, however nvcc is started."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from containers import unshared
from harness import cc, kernel, needs_mounts, run, write
from nvcc import NVCC, Nvcc
from shim import shimmed

pytestmark = pytest.mark.slow

PTX = ("-ptx", "-arch=sm_80", "k.cu")
SOURCE = kernel("V", '#include "h.h"').source


@pytest.fixture
def nvcc(warmjit, tmp_path):
    instance = Nvcc(warmjit, tmp_path / "work")
    write(instance.place / "k.cu", SOURCE)
    write(instance.place / "h.h", "#define V 7001\n")
    (instance.place / "out").mkdir()
    return instance


@pytest.fixture(scope="module")
def host_compiler(tmp_path_factory):
    return cc("host_compiler.c", tmp_path_factory.mktemp("host") / "g++")


@pytest.mark.parametrize(
    "line",
    [
        "-cubin -arch sm_90 k.cu",
        "--cubin -gencode=arch=compute_90,code=sm_90 -O3 -lineinfo -Xptxas=-v -o out/a.b k.cu",
        "k.cu -ptx -MMD -MP --use_fast_math -DX=1 -UY -I. -o out/k.x.ptx",
        "-fatbin -gencode arch=compute_80,code=[sm_80,compute_80] -arch=sm_90 -t2 k.cu",
        "-c k.cu -MD -Xcompiler -fPIC,-Wall -std=c++20",
        "-forward-unknown-to-host-compiler -fPIC -MD -MT a.o -MF out/a.d -x cu -dc k.cu -o a.o",
        "-ptx -G -ccbin=clang++-14 k.cu",
        "-ptx -ccbin /usr/lib/ccache/g++ k.cu",
    ],
)
def test_its_files_streams_and_status_are_nvccs(nvcc, line):
    expected = nvcc.directly(*line.split())
    assert expected.status == 0 and expected.files
    assert nvcc.served(*line.split()) == (expected, "miss")
    nvcc.warmjit.stop()
    assert nvcc.served(*line.split()) == (expected, "hit")


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("__global__ void k() { int idle; }\n#warning from the host\n", 0),
        ("what\n", 1),
        ('#include "absent.h"\n', 1),
        ('__global__ void k() { asm("zork;"); }\n', 255),
    ],
)
def test_warnings_and_failures_are_nvccs_own(nvcc, source, status):
    write(nvcc.place / "k.cu", source)
    expected = nvcc.directly("-cubin", "-MD", "k.cu")
    assert expected.status == status and expected.log
    assert nvcc.served("-cubin", "-MD", "k.cu") == (expected, "miss")
    assert nvcc.served("-cubin", "-MD", "k.cu") == (expected, "hit")


def test_the_names_of_its_outputs_are_not_in_the_key(nvcc):
    assert nvcc.check(*PTX, "-MD", "-o", "a.ptx") == "miss"
    assert nvcc.check(*PTX, "-MD", "-o", "out/b c.ptx", "-MT", "t t", "-MF", "x") == "hit"
    assert nvcc.check(*PTX, "-MD") == "hit"
    assert nvcc.check(*PTX, "-MD", "-o", "/dev/stdout", "-MF", "x") == "hit"
    assert nvcc.served(*PTX, "-MD", "-o", "nowhere/a.ptx")[0].status != 0


def test_an_output_that_is_held_open_is_written_in_place(nvcc):
    with open(nvcc.place / "held", "w+b") as held:
        held.write(b"x" * 100_000)
        held.flush()
        nvcc.served(*PTX, "-o", "held")
        held.seek(0)
        assert held.read() == nvcc.directly(*PTX).files["k.ptx"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("--version", None),
        ("--help", None),
        ("-E k.cu", None),
        ("-ptx k.cu --zork", "cannot account for --zork"),
        ("-ptx k.cu -odir out", "cannot account for -odir"),
        ("-ptx k.cu -Ofc", "cannot account for -Ofc"),
        ("-ptx k.cu -Xcompiler -march=native", "-Xcompiler -march=native"),
        ("-ptx k.cu -DA=$HOME", "a shell would expand"),
        ("-ptx k.cu -x cu h.h", "more than one input"),
        ("-ptx k.cu -o a -o b", "more than one output"),
        ("-ptx -cubin k.cu", "not one source"),
        ("-ptx k.cu -optf /dev/null", "not a regular file"),
        ("-ptx absent.cu", "cannot read absent.cu"),
    ],
)
def test_anything_else_is_left_to_nvcc(nvcc, line, reason):
    assert nvcc.check(*line.split()) == ("bypass" if reason else "")
    assert not reason or reason in nvcc.warmjit.reason()


def test_options_from_files_and_variables_count(nvcc):
    write(nvcc.place / "k.cu", kernel("V + W", "#include <h.h>").source)
    write(nvcc.place / "a b/h.h", "#define V 7001\n")
    options = write(nvcc.place / "options", '-I"a b"\r\n-DW=1')
    line = (*PTX, "-MD", "--options-file", "options")
    assert [nvcc.check(*line), nvcc.check(*line)] == ["miss", "hit"]
    options.write_text('-I "a b" -DW=2\n')
    assert nvcc.check(*line) == "miss"
    assert nvcc.check(*line, NVCC_APPEND_FLAGS="-lineinfo") == "miss"
    assert nvcc.check(*line, NVCC_PREPEND_FLAGS="-o other") == "bypass"
    options.write_text('-I "a b" -DW="1 + 1"\n')
    assert nvcc.check(*line) == "bypass"


def test_a_header_that_changes_or_appears_is_seen(nvcc):
    write(nvcc.place / "k.cu", kernel("V", "#include <h.h>").source)
    line = (*PTX, "-Iout", "-I.")
    assert nvcc.check(*line) == "miss"
    write(nvcc.place / "h.h", "#define V 7002\n")
    assert (nvcc.check(*line), nvcc.warmjit.reason()) == ("miss", "header ./h.h changed")
    write(nvcc.place / "out/h.h", "#define V 7003\n")
    assert nvcc.check(*line) == "miss"
    (nvcc.place / "out/h.h").unlink()
    assert nvcc.check(*line) == "hit"


def test_line_information_has_the_times_and_the_place(nvcc):
    line = ("-cubin", "-lineinfo", nvcc.place / "out/k.cu", "-I.")
    shutil.copy(nvcc.place / "k.cu", nvcc.place / "out")
    assert nvcc.check(*line) == "miss"
    os.utime(nvcc.place / "out/k.cu", (1, 1))
    assert nvcc.check(*line) == "miss"
    write(nvcc.place / "out/k.cu", kernel("f()", "#include <h.h>").source)
    write(nvcc.place / "h.h", "__device__ __noinline__ int f() { return clock(); }\n")
    assert nvcc.check(*line) == "miss"
    (nvcc.place / "else").mkdir()
    shutil.copy2(nvcc.place / "h.h", nvcc.place / "else")
    assert nvcc.check(*line, cwd=nvcc.place / "else") == "miss"
    (nvcc.place / "link").symlink_to("else")
    assert nvcc.check(*line, cwd=nvcc.place / "link") == "miss"


@pytest.mark.parametrize("mode", ["-ptx", "-cubin", "-fatbin"])
def test_a_name_that_only_line_gives_has_the_working_directory(nvcc, mode, tmp_path):
    source = write(tmp_path / "k.cu", '#line 5 "generator.py"\n' + kernel(1).source)
    for place in (nvcc.place / "out", nvcc.place):
        assert nvcc.check(mode, "-lineinfo", source, cwd=place) == "miss"


def test_a_relative_source_is_known_by_its_real_path(nvcc):
    for place in (nvcc.place, nvcc.place / "out"):
        write(place / "k.cu", "namespace { __global__ void k() {} }\nvoid f() { k<<<1, 1>>>(); }\n")
        assert nvcc.check(*PTX, cwd=place) == "miss"


def test_the_host_compiler_is_in_the_manifest(nvcc, host_compiler, tmp_path):
    write(nvcc.place / "h.h", "#ifdef SITE\n#define V 7002\n#else\n#define V 7001\n#endif\n")
    (tmp_path / "bin").mkdir()
    path = f"{tmp_path}/bin:{os.environ['PATH']}"
    assert nvcc.check(*PTX, PATH=path) == "miss"
    shutil.copy(host_compiler, tmp_path / "bin/gcc")
    assert nvcc.check(*PTX, PATH=path) == "miss"
    with open(tmp_path / "bin/gcc", "ab") as program:
        program.write(b"\0")
    assert nvcc.served(*PTX, PATH=path)[1] == "miss"
    assert nvcc.warmjit.reason().endswith("bin/gcc changed")
    assert nvcc.served(*PTX, PATH=path)[1] == "hit"


def test_a_library_that_appears_on_the_loaders_path_is_seen(nvcc, tmp_path):
    (tmp_path / "lib").mkdir()
    assert nvcc.served(*PTX, LD_LIBRARY_PATH=f"{tmp_path}/lib")[1] == "miss"
    shutil.copy(run("cc", "-print-file-name=libgcc_s.so.1").strip(), tmp_path / "lib")
    assert nvcc.served(*PTX, LD_LIBRARY_PATH=f"{tmp_path}/lib")[1] == "miss"


def test_the_variables_that_any_step_reads_are_in_the_key(nvcc, host_compiler):
    write(nvcc.place / "h.h", "#define V SITE\n")
    line = (*PTX, "-ccbin", host_compiler)
    assert nvcc.check(*line) == "miss"
    assert nvcc.check(*line, UNRELATED="1", TERM="other", TMPDIR="/var/tmp") == "hit"
    assert nvcc.check(*line, SITE_VALUE="7002") == "hit, miss"
    assert nvcc.warmjit.reason() == "variable SITE_VALUE=7002 was added"
    assert nvcc.check(*line, SITE_VALUE="7002") == "hit, hit"
    write(nvcc.place / "out/cuda_runtime.h", "#error\n")
    assert nvcc.check(*line, CPATH="out") == "miss"


def test_a_host_compiler_behind_a_script_depends_on_the_script_and_its_variables(nvcc, tmp_path):
    write(nvcc.place / "k.cu", kernel("W").source)
    script = write(tmp_path / "script/g++", '#!/bin/bash\nexec g++ -DW=${ANY:-1} "$@"\n')
    script.chmod(0o755)
    nvcc.warmjit.env.pop("BASH_ENV", None)
    line = (*PTX, "-ccbin", script)
    assert [nvcc.check(*line), nvcc.check(*line, UNRELATED="1")] == ["miss", "hit"]
    assert nvcc.check(*line, ANY="2") == "hit, miss"
    assert nvcc.check(*line, BASH_ENV=str(write(tmp_path / "rc", "ANY=3\n"))) == "hit, handed back"
    script.write_text('#!/bin/sh\nexec g++ -DW=4 "$@"\n')
    assert nvcc.check(*line) == "miss"


def test_what_cannot_be_traced_is_handed_back(nvcc, tmp_path):
    script = write(tmp_path / "script/g++", '#!/bin/sh\nexec g++ -DW=$(id -u) "$@"\n')
    script.chmod(0o755)
    assert nvcc.check(*PTX, "-ccbin", script) == "handed back"
    assert "g++ is a script" in nvcc.warmjit.reason()
    static = cc("host_compiler.c", tmp_path / "g++", "-static")
    assert nvcc.check(*PTX, "-ccbin", static) == "handed back"
    assert "traced" in nvcc.warmjit.reason()
    effects, outcome = nvcc.served(*PTX, DEPENDENCIES_OUTPUT="out/made")
    assert "handed back" in outcome and "out/made" in effects.files


def test_what_mentions_the_time_is_not_stored(nvcc):
    write(nvcc.place / "h.h", "#define V __DATE__[0]\n")
    assert [nvcc.check(*PTX), nvcc.check(*PTX)] == ["miss", "miss"]


@needs_mounts
def test_bash_may_be_the_shell(nvcc):
    """As on RHEL. The shell's checks of the working directory must not tie the entry to a place."""
    script = f'for place in . out; do (cd $place; "$0" {NVCC} -ptx "$1" -o k.ptx); done; "$0" stop'
    bash = unshared(f"mount --bind /bin/bash {os.path.realpath('/bin/sh')}")
    arguments = (nvcc.warmjit.program, nvcc.place / "k.cu")
    run(*bash, "sh", "-ec", script, *arguments, cwd=nvcc.place, env=nvcc.warmjit.env)
    assert (nvcc.warmjit.stats()["compiles"], nvcc.warmjit.stats()["hits"]) == (1, 1)


# ---- Ways of starting nvcc. ----


def test_it_is_served_however_it_is_started(nvcc, tmp_path):
    warmjit, line = nvcc.warmjit, " ".join(PTX)
    warmjit.env["PATH"] = f"{Path(NVCC).parent}:{os.environ['PATH']}"
    write(nvcc.place / "build.ninja", f"rule r\n  command = {NVCC} {line}\nbuild never: r\n")
    script = write(tmp_path / "nvcc", f'#!/bin/sh\nexec {NVCC} "$@"\n')
    script.chmod(0o755)
    python = (sys.executable, "-c")
    ways = [
        ("nvcc", *PTX),
        (script, *PTX),
        ("ninja",),
        (*python, f"import subprocess; subprocess.run({['nvcc', *PTX]}, check=True)"),
        (*python, f"import os; os.popen('nvcc {line}').read()"),
        (warmjit.program, "nvcc", *PTX),
    ]
    expected = nvcc.directly(*PTX).files["k.ptx"]
    for number, way in enumerate(ways):
        counts = shimmed(warmjit, *way, cwd=nvcc.place)[1]
        assert +counts == {"hits" if number else "compiles": 1}, way
        assert (nvcc.place / "k.ptx").read_bytes() == expected
        (nvcc.place / "k.ptx").unlink()


def test_it_never_calls_itself(nvcc, tmp_path):
    warmjit = nvcc.warmjit
    write(tmp_path / "script/nvcc", f'#!/bin/sh\nexec {warmjit.program} nvcc "$@"\n').chmod(0o755)
    (tmp_path / "link").mkdir()
    (tmp_path / "link/nvcc").symlink_to(warmjit.program)
    path = f"{tmp_path}/script:{tmp_path}/link:{Path(NVCC).parent}:{os.environ['PATH']}"
    for first in ("script", "link"):
        run(tmp_path / first / "nvcc", *PTX, cwd=nvcc.place, env=warmjit.env | {"PATH": path})
    assert (warmjit.stats()["compiles"], warmjit.stats()["hits"]) == (1, 1)

    loop = write(tmp_path / "nvcc", f'#!/bin/sh\nexec {warmjit.program} "$0" "$@"\n')
    loop.chmod(0o755)
    assert "only leads back to warmjit" in warmjit.run(loop, *PTX, status=2).stderr
    assert "cannot run /absent/nvcc" in warmjit.run("/absent/nvcc", *PTX, status=127).stderr


def test_it_works_beside_ccache(nvcc, tmp_path):
    warmjit, line = nvcc.warmjit, ("-c", "k.cu", "-o", "k.o")
    ccache = ("ccache", NVCC, *line)
    for cache, counted in (("one", "compiles"), ("one", None), ("two", "hits")):
        env = {"CCACHE_DIR": str(tmp_path / cache)}
        counts = shimmed(warmjit, *ccache, cwd=nvcc.place, env=env)[1]
        assert +counts == ({counted: 1} if counted else {})
    env = {"CCACHE_DIR": str(tmp_path / "three"), "CCACHE_PREFIX": str(warmjit.program)}
    run(*ccache, cwd=nvcc.place, env=warmjit.env | env)
    assert (warmjit.stats()["compiles"], warmjit.stats()["hits"]) == (1, 2)


def test_cmake_builds_through_it_and_sees_its_depfiles(nvcc):
    warmjit = nvcc.warmjit
    project = """cmake_minimum_required(VERSION 3.20)
        set(CMAKE_CUDA_COMPILER_FORCED ON)
        project(p CUDA)
        add_library(k OBJECT k.cu)
        target_include_directories(k PRIVATE "a b")"""
    write(nvcc.place / "CMakeLists.txt", project)
    options = {"cwd": nvcc.place, "env": warmjit.env | {"CUDACXX": NVCC, "CUDAARCHS": "80"}}
    run("cmake", "-Bout", f"-DCMAKE_CUDA_COMPILER_LAUNCHER={warmjit.program}", **options)

    def build(*more):
        run("cmake", "--build", "out", *more, **options)
        return warmjit.stats()["compiles"], warmjit.stats()["hits"]

    assert [build(), build("--clean-first"), build()] == [(1, 0), (1, 1), (1, 1)]
    write(nvcc.place / "h.h", "#define V 7002\n")
    assert build() == (2, 1)


def test_without_a_daemon_nvcc_runs(nvcc, tmp_path):
    expected = nvcc.directly(*PTX).files["k.ptx"]
    broken = {"WARMJIT_BINDIR": str(tmp_path), "WARMJIT_STRICT": "0"}
    said = nvcc.warmjit.run(NVCC, *PTX, cwd=nvcc.place, env=broken).stderr
    assert said.startswith("warmjit: compiling without the daemon")
    assert (nvcc.place / "k.ptx").read_bytes() == expected
    nvcc.warmjit.run(NVCC, *PTX, cwd=nvcc.place, env=broken | {"WARMJIT_STRICT": "1"}, status=3)
    assert nvcc.check(*PTX, WARMJIT_DISABLE="1") == ""


def test_verification_compiles_a_hit_again(nvcc):
    for line in (PTX, ("-c", "k.cu")):
        assert nvcc.served(*line)[1] == "miss"
        assert nvcc.check(*line, WARMJIT_VERIFY="1") == "hit"


# ---- Scratch directories. ----


UUID = "40917263-55e1-4c0a-9b1d-7f3a90c2d6e8"


def fresh(nvcc, name=None, source=None):
    """Writes a source to a new directory, which is private unless it is given a name."""
    made = nvcc.place / name if name else Path(tempfile.mkdtemp(dir=nvcc.place))
    return write(made / "k.cu", source or kernel(1, "__global__ void j() { int idle; }").source)


@pytest.mark.parametrize("way", ["absolute", "inside", "inside, absolute", "relative"])
def test_a_source_alone_in_a_random_directory_hits(nvcc, way):
    for outcome, name in (("miss", None), ("hit", UUID), ("hit", None)):
        source = fresh(nvcc, name)
        source.parent.chmod(0o700)
        cwd = source.parent if "inside" in way else nvcc.place
        given = source if "absolute" in way else source.relative_to(cwd)
        line = ("-cubin", "-MD", given, "-o", source.with_suffix(".cubin"), "-I", source.parent)
        assert nvcc.check(*line, cwd=cwd) == outcome


def test_with_line_information_it_has_one_name(nvcc):
    places = (nvcc.place, nvcc.place / "out")
    first, second = (nvcc.served("-cubin", "-lineinfo", fresh(nvcc), cwd=each) for each in places)
    assert (first[1], second[1]) == ("miss", "hit")
    assert b"/warmjit-scratch" in second[0].files["out/k.cubin"]
    assert nvcc.check("-cubin", "-lineinfo", fresh(nvcc), WARMJIT_EXACT_NAMES="1") == "miss"


def test_other_directories_keep_their_names(nvcc):
    crowded, stale = fresh(nvcc), fresh(nvcc)
    write(crowded.with_name("h.h"), "")
    os.utime(stale.parent, (1, 1))
    for source in (crowded, stale, fresh(nvcc, "kernels"), fresh(nvcc, UUID)):
        assert nvcc.check("-ptx", "-lineinfo", source) == "miss"


def test_an_include_that_leaves_the_directory_finds_its_file(nvcc):
    source = fresh(nvcc, source=kernel("V", '#include "../h.h"').source)
    assert nvcc.check("-ptx", source) == "miss, miss"
    write(nvcc.place / "h.h", "#define V 7002\n")
    assert nvcc.check("-ptx", "k.cu", cwd=source.parent) == "miss, miss"


def test_ranks_in_directories_of_their_own_compile_once(nvcc):
    sources = [fresh(nvcc) for _ in range(8)]
    ranks = [nvcc.warmjit.spawn(NVCC, "-cubin", "k.cu", cwd=each.parent) for each in sources]
    assert all(rank.communicate() and rank.returncode == 0 for rank in ranks)
    assert nvcc.warmjit.stats()["compiles"] == 1
    expected = nvcc.directly("-cubin", sources[0]).files["k.cubin"]
    assert {each.with_suffix(".cubin").read_bytes() for each in sources} == {expected}


# ---- Other nodes and other places. ----


def test_recordings_plans_bundles_and_reports(nvcc, node, tmp_path):
    warmjit, source = nvcc.warmjit, fresh(nvcc)
    both = f"{NVCC} {' '.join(PTX)} && cd {source.parent} && {NVCC} -cubin k.cu"
    job = ("run", "--record", tmp_path / "rec", "--report", tmp_path / "report", "sh", "-c", both)
    warmjit.run(*job, cwd=nvcc.place)
    report = warmjit.json("report", tmp_path / "report")
    assert (report["requests"], report["compiles"], len(report["kernels"])) == (2, 2, 2)
    shutil.rmtree(source.parent)
    (nvcc.place / "k.ptx").unlink()

    plan = write(nvcc.place / "plan", f"{NVCC} -ptx k.cu -DN={{1,2}} -o unwritten\n")
    node().run("export", "all.wjb", "--for", tmp_path / "rec", "--for", plan)
    assert not (nvcc.place / "unwritten").exists()
    other = Nvcc(node(BUNDLES=tmp_path / "all.wjb"), nvcc.place)
    assert other.check(*PTX) == other.check("-ptx", "k.cu", "-DN=2") == "hit"
    assert other.check("-cubin", "k.cu", cwd=fresh(nvcc).parent) == "hit"

    write(nvcc.place / "k.cu", "// since edited\n")
    said = node().run("warm", tmp_path / "rec", status=1)
    assert "k.cu has changed since it was asked for" in said.stdout + said.stderr


def test_a_remote_cache_carries_it(nvcc, node, tmp_path):
    one, two = (Nvcc(node(REMOTE=f"file://{tmp_path}/shared"), nvcc.place) for _ in range(2))
    assert one.served(*PTX)[1] == "miss"
    one.warmjit.stop()
    assert two.check(*PTX) == "hit"


@pytest.mark.parametrize(
    ("mode", "extra", "outcome"),
    [
        ("-cubin", "__global__ void j() { int idle; }", "hit"),
        ("-c", "", "hit"),
        ("-c", "__global__ void j(int i) { assert(i); }", "miss"),
        ("-ptx", "namespace { __global__ void j() {} }\nvoid f() { j<<<1, 1>>>(); }", "miss"),
    ],
)
def test_a_moved_tree(nvcc, mode, extra, outcome):
    for name, expected in (("a tree", "miss"), ("moved/to another", outcome)):
        tree = nvcc.place / name
        write(tree / "src/k.cu", f"#include <cassert>\n{SOURCE}{extra}\n")
        write(tree / "include/h.h", "#define V 7001\n")
        line = (mode, tree / "src/k.cu", "-I", tree / "include", "-MD", "-MP", "-o", tree / "k.o")
        assert nvcc.check(*line, cwd=tree, WARMJIT_BASE_DIRS=str(tree)) == expected
    write(tree / "include/h.h", "#define V 7002\n")
    assert nvcc.served(*line, cwd=tree, WARMJIT_BASE_DIRS=str(tree))[1] == "miss"


def test_the_library_does_not_take_it_for_one_of_its_own(warmjit, tmp_path):
    arguments = ("compile", write(tmp_path / "k.cu", ""), "--compiler", "nvcc", "--arch", "sm_80")
    assert "'warmjit run' serves it" in warmjit.run(*arguments, status=2).stderr
