"""Tests that an entry is compiled again if a known fault of an earlier release may have spoiled it.

All other entries of that release still hit.
"""

import pytest
from earlier_releases import age, age_remote
from harness import ROOT, kernel, nvrtc_wrapper, until, write
from nvcc import Nvcc

PTX = "-arch=compute_80"
GFX = "--offload-arch=gfx90a"
CUDA_HEADERS = f"-I{ROOT}/.deps/toolkits/cuda/include"
SYSTEM_PATHS = "did not track paths that start with /dev"


def assert_compiled_once_more(warmjit, fault, ask, release="0.1"):
    """Asserts that an entry of `release` is compiled once more, or hits if `fault` is None."""
    assert ask() == "miss"
    age(warmjit, release)
    assert ask() == ("miss" if fault else "hit")
    if fault:
        assert f"its entry is from warmjit {release}, which {fault}" in warmjit.reason()
    for _ in range(2):
        assert ask() == "hit"
        warmjit.stop()


def twice(name, second=None):
    return f'#include <{name}>\n__device__ int between;\n#include "linked/{second or name}"'


# NVRTC's release, the source's text before the kernel, the options, and the known fault.
CASES = {
    "a path through /dev": ("installed", "#include <h.h>", ["-I/dev/..{}/dev"], SYSTEM_PATHS),
    "one in the source": ("installed", '#include "/proc/..{}/dev/h.h"', [], SYSTEM_PATHS),
    "one in a header": ("installed", '#include "via_sys.h"', [], SYSTEM_PATHS),
    "the user's own dev": ("installed", '#include "{}/dev/h.h"', ["-Idev", "-I./dev"], None),
    "one in a macro": ("installed", "#define H </dev/..{}/dev/h.h>\n#include H", [], SYSTEM_PATHS),
    "one in a comment": ("installed", "/* see /dev/null */ // or /proc/self", [], None),
    "CUDA's comments": ("installed", "#include <cuda_runtime_api.h>", [CUDA_HEADERS], None),
    "shared memory": ("installed", "", ["-I/dev/shm/include"], None),
    "an alias that was read": (
        "installed",
        twice("idle.h"),
        ["-Idev"],
        "could read a header twice",
    ),
    "one that was not": ("installed", twice("once.h"), ["-Idev"], None),
    "one with no pragma": ("installed", twice("h.h"), ["-Idev"], None),
    "one by another name": ("installed", twice("idle.h", "other.h"), ["-Idev"], None),
    "one with no PCH to blame": ("12.4", twice("idle.h"), ["-Idev"], None),
    "packing": ("13.5", "#  pragma  pack(1)", [], "could lose a #pragma pack"),
    "packing by operator": ("13.5", '_Pragma("pack(1)")', [], "could lose a #pragma pack"),
    "packing that was kept": ("installed", "#pragma pack(1)", [], None),
    "another pragma": ("13.5", "#pragma nv_diag_suppress 177 // pack()", [], None),
    "LTO IR": ("11.8", "", ["-dlto"], "did not collect this NVRTC's LTO IR"),
    "no LTO IR": ("11.8", "", [], None),
    "a later LTO IR": ("12.1", "", ["-dlto"], None),
    "a climb that NVRTC takes as it is": ("installed", "", ["-I../../../inc"], None),
}


def make_request(place, name):
    _, prefix, options, _ = CASES[name]
    write(place / "dev/h.h", "")
    write(place / "via_sys.h", f'#include "/sys/..{place}/dev/h.h"\n')
    write(place / "dev/once.h", "#pragma once\n")
    # Any compile reads idle.h twice, as a compile with a PCH could read once.h twice.
    idle = write(place / "dev/idle.h", "#if 0\n#pragma once\n#endif\n")
    (place / "dev/other.h").symlink_to(idle)
    (place / "linked").symlink_to("dev")
    options = (PTX, *(option.format(place) for option in options))
    return kernel(1, prefix.format(place), options=options, cwd=place)


@pytest.mark.parametrize("name", CASES)
def test_in_the_cache(warmjit, releases, tmp_path, name):
    release, *_, fault = CASES[name]
    request, nvrtc = make_request(tmp_path, name), releases(release)
    expected = nvrtc.compile(request)

    def ask():
        answer = warmjit.compile(request, nvrtc.path)
        assert answer == expected and answer.status == 0
        return answer.cache

    assert_compiled_once_more(warmjit, fault, ask)


@pytest.mark.parametrize("source", ["imported", "bundle", "remote"])
def test_from_elsewhere(warmjit, node, redis, tmp_path, source):
    requests = {
        "miss": make_request(tmp_path / "a", "one in a header"),
        "hit": make_request(tmp_path / "b", "the user's own dev"),
    }
    for request in requests.values():
        warmjit.compile(request, remote=redis.url)
    until(lambda: warmjit.stats()["remote_stores"] == len(requests))
    age(warmjit)
    age_remote(redis)
    other = node()
    warmjit.run("export", "old.wjb")
    fields = {"bundle": {"bundles": [str(tmp_path / "old.wjb")]}, "remote": {"remote": redis.url}}
    if source == "imported":
        other.run("import", "old.wjb")
    for cache, request in requests.items():
        assert other.compile(request, **fields.get(source, {})).cache == cache
    assert "warmjit 0.1" in other.reason()


@pytest.mark.parametrize(("words", "fault"), [("-O0", "gave HIPRTC_LINK_OPTIONS"), (None, None)])
def test_a_hip_link(warmjit, hiprtc, tmp_path, words, fault):
    warmjit.set(HIPRTC=hiprtc)
    write(tmp_path / "k.hip", kernel(1).source)
    warmjit.run("compile", "k.hip", "--arch=gfx90a", "--emit=bitcode", "-o", "k.bc")
    env = {"HIPRTC_LINK_OPTIONS_APPEND": words} if words else {}
    assert_compiled_once_more(
        warmjit, fault, lambda: warmjit.json("link", "k.bc", "--arch=gfx90a", env=env)["cache"]
    )


def test_a_retired_entry_is_not_fetched_again(warmjit, node, tmp_path):
    request = make_request(tmp_path, "one in a header")
    warmjit.compile(request)
    age(warmjit)
    warmjit.run("export", "old.wjb")
    other, bundles = node(), [str(tmp_path / "old.wjb")]
    assert other.compile(request, bundles=bundles).cache == "miss"
    assert SYSTEM_PATHS in other.reason()
    write(tmp_path / "dev/h.h", "// changed\n")
    assert other.compile(request, bundles=bundles).cache == "miss"
    assert other.reason().endswith("h.h changed")
    assert other.stats()["bundle_entries"] == 1


def test_a_compiler_whose_file_calls_were_not_all_hooked(warmjit, installed, tmp_path):
    library = nvrtc_wrapper("prying_nvrtc.c", tmp_path / "libnvrtc.so", installed)
    fault = "did not see all of this compiler's file calls"
    assert_compiled_once_more(warmjit, fault, lambda: warmjit.compile(kernel(1), library).cache)


# ---- Faults that 0.2 had too. ----


@pytest.mark.parametrize("release", ["0.1", "0.2"])
@pytest.mark.parametrize(
    ("name", "prefix", "fault"),
    [
        ("k.cu", "#include <cuda_fp16.h>", None),
        ("{}/absent/k.cu", "", "let a program see the stand-in"),
    ],
)
def test_an_entry_of_nvrtc(warmjit, tmp_path, release, name, prefix, fault):
    line = ("-", "--name", name.format(tmp_path), "--arch=sm_80", "-o", "out", "--", CUDA_HEADERS)
    source = kernel(1, prefix).source.encode()
    assert_compiled_once_more(
        warmjit, fault, lambda: warmjit.json("compile", *line, stdin=source)["cache"], release
    )


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_an_entry_of_hiprtc(warmjit, hiprtc, release):
    request = kernel(1, options=(GFX,))
    fault = "could give hiprtc's code other names"
    assert_compiled_once_more(
        warmjit, fault, lambda: warmjit.compile(request, hiprtc).cache, release
    )


@pytest.mark.parametrize(
    ("release", "options", "fault"),
    [("0.2", ["-DN=1"], "could apply a -D twice"), ("0.2", [], None), ("0.1", ["-DN=1"], None)],
)
def test_a_source_that_may_include_itself(warmjit, tmp_path, release, options, fault):
    write(tmp_path / "h.h", "")
    request = kernel(1, '#define H "h.h"\n#include H', options=(PTX, *options), cwd=tmp_path)
    assert_compiled_once_more(warmjit, fault, lambda: warmjit.compile(request).cache, release)


def test_an_entry_of_nvcc(warmjit, sanitizer_runtime, tmp_path):
    nvcc = Nvcc(warmjit, tmp_path / "work")
    write(nvcc.place / "k.c", "int n;\n")
    fault = "did not track all that nvcc's steps depend on"
    assert_compiled_once_more(warmjit, fault, lambda: nvcc.check("-c", "k.c"), "0.2")
