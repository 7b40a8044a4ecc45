"""Tests that status, code, log and lowered names are NVRTC's own, however a request is served."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from harness import kernel, sibling, write
from nvrtc import Request

HEADER = """#pragma once
static __device__ int counter = 3;
template <class T> __device__ T twice(T x) { return x * 2 + counter + __LINE__; }
__device__ inline const char *where() { return __FILE__; }
"""
SOURCE = """#include <lib.h>
#include "memory.h"
template <class T> __global__ void scale(T *p, const char **names) {
    assert(p);
    p[threadIdx.x] = twice(p[0]) + IN_MEMORY + __LINE__;
    names[0] = __FILE__;
    names[1] = where();
}
__global__ void anchor() {} // or else NVRTC 12.1 puts its pid into names
"""
OPTIONS = {
    "cubin": ["-arch=sm_80"],
    "ptx": ["-arch=compute_90"],
    "default target": [],
    "ltoir": ["-arch=sm_80", "-dlto"],
    "optixir": ["-arch=compute_80", "--optix-ir"],
    "ptxas log": ["-arch=sm_90", "--ptxas-options=-v"],
    "line info": ["-arch=sm_80", "-lineinfo"],
    "debug": ["-arch=sm_80", "-G"],
    "relocatable": ["-arch=sm_80", "-rdc=true", "--use_fast_math", "-std=c++20"],
    "split values": ["-arch", "sm_80", "-D", "X=1", "--no-cache"],
}
# The first NVRTC release that has each option.
SINCE = {"--time": (12, 1), "--optix-ir": (12, 1), "-std=c++20": (12, 0), "--no-cache": (12, 9)}


def known_to(nvrtc, options):
    return tuple(option for option in options if nvrtc.version >= SINCE.get(option, (0, 0)))


def program(directory, options=("-arch=sm_80",), **fields):
    write(directory / "inc/lib.h", HEADER)
    request = Request(
        SOURCE,
        (*options, "-Iinc"),
        headers=(("memory.h", "#define IN_MEMORY 5\n"),),
        expressions=("scale<float>", "scale<int>", "&counter"),
        cwd=directory,
    )
    return replace(request, **fields)


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
def test_miss_hit_snapshot_and_restart(shared, nvrtc, tmp_path, options):
    request = program(tmp_path, known_to(nvrtc, options))
    expected = nvrtc.compile(request)
    assert expected.status == 0 and expected.outputs and all(expected.lowered)
    miss, hit = shared.compile(request), shared.compile(request)
    assert (miss.cache, miss) == ("miss", expected)
    assert (hit.cache, hit) == ("hit", expected)

    shared.compile(sibling(request, "second"))
    shared.await_tests()
    moved = replace(request, name="other.cu", source=SOURCE.replace("template", "\n\ntemplate"))
    assert shared.compile_resumed(moved) == nvrtc.compile(moved)

    shared.stop()
    restarted = shared.compile(request)
    assert (restarted.cache, restarted) == ("hit", expected)


@pytest.mark.parametrize("name", [None, "", "a b/ü.cu", "/abs/olute.cu", "-", "k" * 300])
def test_any_program_name(shared, nvrtc, tmp_path, name):
    request = program(tmp_path, name=name)
    assert shared.compile(request) == nvrtc.compile(request)


@pytest.mark.parametrize(
    "change",
    [
        {"source": "#include <lib.h>\nnonsense\n"},
        {"source": "#include <missing.h>\n"},
        {"source": ""},
        {"source": SOURCE + "// caf\udce9\n#warning caf\udce9\n"},
        {"source": "\ufeff" + SOURCE},
        {"options": ("--nonsense",)},
        {"options": ("-arch=sm_11",)},
        {"options": ("-I",)},
        {"expressions": ("no_such_kernel",)},
    ],
    ids=lambda change: ascii(change)[-24:],
)
def test_failures_and_oddities(shared, nvrtc, tmp_path, change):
    request = program(tmp_path, **change)
    expected = nvrtc.compile(request)
    assert shared.compile(request) == expected
    again = shared.compile(request)
    assert (again.cache, again) == ("hit", expected)


# The #include by which the source reaches inc/config.h a second time, and a function that makes
# that path lead there.
ALIASES = {
    "a symbolic link": ('"config.h"', lambda d: (d / "src/config.h").symlink_to("../inc/config.h")),
    "a hard link": ('"config.h"', lambda d: (d / "src/config.h").hardlink_to(d / "inc/config.h")),
    "another name": ('"other.h"', lambda d: (d / "src/other.h").symlink_to("../inc/config.h")),
    "a linked directory": ('"to/config.h"', lambda d: (d / "src/to").symlink_to("../inc")),
    "dots": ('"../inc/./config.h"', lambda d: None),
    "the same path": ("<config.h>", lambda d: None),
    "a copy": ('"config.h"', lambda d: shutil.copy2(d / "inc/config.h", d / "src")),
}


@pytest.mark.parametrize("alias", ALIASES)
def test_a_header_that_is_reached_twice(shared, nvrtc, tmp_path, alias):
    """Compiles four kernels, which is enough for a snapshot to be taken and used."""
    include, make = ALIASES[alias]
    write(tmp_path / "inc/config.h", "#pragma once\n#undef N\n#define N 7111\n")
    (tmp_path / "src").mkdir()
    make(tmp_path)
    options = ("-arch=compute_80", "-Iinc", f"-DALIAS={list(ALIASES).index(alias)}")
    for i in range(4):
        prefix = f"#include <config.h>\n__device__ int v{i};\n#undef N\n#define N 7222\n"
        fields = {"name": "src/k.cu", "options": options, "cwd": tmp_path}
        request = kernel("N", f"{prefix}#include {include}", **fields)
        answer = shared.compile(request)
        assert answer == nvrtc.compile(request)
        assert (b"7111" if alias == "a copy" else b"7222") in answer.outputs["ptx"]


def test_cub(warmjit, installed, toolkit):
    def reduction(size):
        source = f"""#include <cub/block/block_reduce.cuh>
        __global__ void anchor() {{}}  // without it, NVRTC puts its process id in internal names
        template <class T> __global__ void sum(const T *in, T *out) {{
            using Reduce = cub::BlockReduce<T, {size}>;
            __shared__ typename Reduce::TempStorage storage;
            *out = Reduce(storage).Sum(in[threadIdx.x]);
        }}"""
        paths = (f"-I{toolkit}/include", f"-I{toolkit}/include/cccl")
        options = ("-arch=sm_90", "-lineinfo", "--ptxas-options=-v", *paths)
        return Request(source, options, f"sum{size}.cu", expressions=("sum<float>",))

    assert warmjit.compile(reduction(64)) == installed.compile(reduction(64))
    warmjit.compile(reduction(128))
    assert warmjit.compile_resumed(reduction(256)) == installed.compile(reduction(256))


def test_releases_share_a_daemon_and_no_entry(warmjit, releases):
    request = kernel(1)
    compilers = [releases(name) for name in ("12.9", "installed", "13.5")]
    for cache in ("miss", "hit"):
        for nvrtc in compilers:
            answer = warmjit.compile(request, nvrtc.path)
            assert (answer.cache, answer) == (cache, nvrtc.compile(request))
    assert len(warmjit.status()["workers"]) == 3


@pytest.mark.parametrize("option", ["-lineinfo", "-G", "-dlto", "--optix-ir"])
def test_options_that_embed_the_directory(shared, nvrtc, tmp_path, option):
    (tmp_path / "a").mkdir()
    (tmp_path / "b").mkdir()
    (tmp_path / "link").symlink_to("a")
    for place in ("a", "b", "link"):
        request = kernel(1, options=("-arch=compute_80", option), cwd=tmp_path / place)
        assert shared.compile(request) == nvrtc.compile(request)


def test_the_compilers_variables_reach_it_and_the_key(warmjit, tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)

    def outcome(**env):
        return warmjit.json("compile", "k.cu", "--arch", "sm_80", env=env)["cache"]

    assert outcome(NVRTC_DISABLE_PCH="1") == "miss"
    assert outcome() == "miss"
    assert warmjit.reason() == "variable NVRTC_DISABLE_PCH=1 was dropped"
    assert outcome(UNRELATED="1") == outcome(NVRTC_DISABLE_PCH="1") == "hit"
    environments = [Path(f"/proc/{w['pid']}/environ") for w in warmjit.status()["workers"]]
    assert [b"NVRTC_DISABLE_PCH=1" in path.read_bytes() for path in environments] == [True, False]


def test_a_callers_pch_options_are_dropped(shared, nvrtc, tmp_path):
    plain = kernel(71, cwd=tmp_path)
    expected = nvrtc.compile(plain)
    for cache, own in (("miss", ["-pch", "--pch-dir=one"]), ("hit", ["--pch", "--pch-dir", "two"])):
        answer = shared.compile(replace(plain, options=(*plain.options, *own)))
        assert (answer.cache, answer) == (cache, expected)


def test_options_that_write_files_do_so_every_time(shared, nvrtc, tmp_path):
    request = kernel(1, options=("-arch=sm_80", "--time=times.csv"), cwd=tmp_path)
    for _ in range(2):
        assert shared.compile(request).cache == "bypass"
        assert (tmp_path / "times.csv").exists() == (nvrtc.version >= SINCE["--time"])
        (tmp_path / "times.csv").unlink(missing_ok=True)


def test_the_time_is_the_callers(warmjit, tmp_path):
    write(tmp_path / "k.cu", "#pragma message __DATE__\n")
    zones = ({"TZ": "EAST-14"}, {"TZ": "WEST+12"})
    logs = [warmjit.json("compile", "k.cu", "--arch", "sm_80", env=env)["log"] for env in zones]
    assert logs[0] != logs[1]


def test_bundled_headers_are_cached_once_installed(warmjit, releases, tmp_path):
    options = ("-arch=sm_80", f"--use-bundled-headers={tmp_path}/headers")
    request = kernel(1, "#include <cuda/std/cstdint>", options=options)
    answers = [warmjit.compile(request, releases("13.5").path) for _ in range(3)]
    assert (answers[2].cache, answers[2].status) == ("hit", 0)
