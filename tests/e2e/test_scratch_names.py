"""Tests programs whose name is in a new temporary directory each time.

The key leaves the directory out, unless the result could depend on the directory.
"""

from pathlib import Path

import pytest
from harness import kernel, write
from nvrtc import Request

LOCATION = "#include <cuda/std/source_location>"
WARNING = kernel(1, "#warning look").source


def compile_as(warmjit, path, *options, source=WARNING, **env):
    arguments = ("-", "--name", path, "--arch", "compute_80", "-o", "out", "--", *options)
    report = warmjit.json("compile", *arguments, stdin=source.encode(), env=env)
    return report["cache"], report["log"], (warmjit.directory / "out").read_text()


def test_the_directory_does_not_count_and_the_log_names_it(warmjit, tmp_path):
    write(tmp_path / "holds it/k.cu", WARNING)
    for cache, directory in (("miss", "absent"), ("hit", "absent too"), ("hit", "holds it")):
        outcome, log, _ = compile_as(warmjit, tmp_path / directory / "k.cu")
        assert outcome == cache and log.startswith(f"{tmp_path}/{directory}/k.cu(1): warning")


@pytest.mark.parametrize("exception", ["line info", "a neighbour", "exact names", "not temporary"])
def test_where_it_does_count(warmjit, tmp_path, exception):
    for directory in "ab":
        path = (Path("/absent") if exception == "not temporary" else tmp_path) / directory / "k.cu"
        if exception == "a neighbour":
            write(path.with_name("h.h"), "")
        options = ["-lineinfo"] if exception == "line info" else []
        exact = str(int(exception == "exact names"))
        source = kernel("(long)__FILE__").source
        cache, _, ptx = compile_as(
            warmjit, path, *options, source=source, WARMJIT_EXACT_NAMES=exact
        )
        assert cache == "miss" and ", ".join(map(str, bytes(path))) in ptx


@pytest.mark.parametrize("disable", "01")
def test_an_include_that_climbs_out_gets_the_real_name(warmjit, tmp_path, disable):
    source = kernel("V", '#include "../v.h"').source
    for value in (7001, 7002):
        write(tmp_path / f"{value}/v.h", f"#define V {value}\n")
        path = write(tmp_path / f"{value}/scratch/k.cu", source)
        assert str(value) in compile_as(warmjit, path, source=source, WARMJIT_DISABLE=disable)[2]


def test_a_view_keeps_the_callers_name(warmjit, tmp_path):
    path = write(tmp_path / "alone/k.cu", "const char *name = __FILE__;\n")
    assert f'= "{path}";' in warmjit.run("expand", path, "--arch", "sm_80").stdout


@pytest.mark.parametrize(
    "source",
    [
        kernel("sizeof(WHERE)").source,
        kernel("sizeof(PASTE(__FI, LE__))").source,
        kernel("sizeof(PASTE(WH, ERE))").source,
        kernel("sizeof(PASTE(LEVEL_, 2))").source,
        kernel("depth()", '#include "depth.h"').source,
        "__global__ void k(int *p) { assert(*p); }",
        kernel("cuda::std::source_location::current().file_name()[30]", LOCATION).source,
    ],
)
def test_a_program_that_could_see_the_stand_in_gets_the_real_name(
    warmjit, installed, toolkit, tmp_path, source
):
    macros = "#define WHERE __FILE__\n#define LEVEL_2 WHERE\n#define PASTE(a, b) a##b\n"
    write(tmp_path / "h.h", macros)
    recursion = "return *p ? 1 + depth(p + 1) : 0;"
    depth = f"__device__ constexpr int depth(const char *p = __builtin_FILE()) {{ {recursion} }}"
    write(tmp_path / "depth.h", depth)
    source = f'#include "h.h"\n{source}'
    paths = (f"-I{tmp_path}", f"-I{toolkit}/include", f"-I{toolkit}/include/cccl")
    for directory in ("a", "a longer name"):
        name = str(tmp_path / directory / "k.cu")
        request = Request(source, ("-arch=compute_80", *paths), name=name)
        expected = installed.compile(request).outputs["ptx"].decode().rstrip("\0")
        assert compile_as(warmjit, name, *paths, source=source)[2] == expected


@pytest.mark.parametrize(
    "test", ['#include "k.cu"', '#if __has_include("k.cu")\n#define V 7001\n#endif']
)
def test_a_program_finds_its_own_file(warmjit, tmp_path, test):
    source = (
        f"#ifdef AGAIN\n#define V 7001\n#else\n#define AGAIN\n{test}\n{kernel('V').source}#endif"
    )
    path = write(tmp_path / "alone/k.cu", source)
    assert "7001" in compile_as(warmjit, path, source=source)[2]


CONVERSION = """enum { E };
struct A { __device__ operator decltype(E)() { n = sizeof(__func__); return E; } int n; };
__global__ void k(A *a) { decltype(E) e = *a; }"""


@pytest.mark.parametrize("text", [kernel("size([] {})", "#include <h.h>").source, CONVERSION])
def test_a_hip_type_is_named_after_the_real_file(warmjit, hiprtc, tmp_path, text):
    warmjit.set(HIPRTC=hiprtc)
    size = "template <class T> __device__ int size(T) { return sizeof(__PRETTY_FUNCTION__); }"
    write(tmp_path / "h.h", size)
    source = text.encode()
    line = ("-", "--name", tmp_path / "a/k.cu", "--arch=gfx90a", "-o", "out", "--", f"-I{tmp_path}")
    outputs = []
    for exact in "01":
        warmjit.run("compile", *line, stdin=source, env={"WARMJIT_EXACT_NAMES": exact})
        outputs.append((warmjit.directory / "out").read_bytes())
    assert outputs[0] == outputs[1]
