"""A new kernel on known headers resumes Clang's steps from a snapshot, and gets hipcc's answer."""

import os
import shutil
from pathlib import Path

import pytest
from harness import until, write
from hip_kernels import FILES, HIPCC, WITHOUT_ROCM, HipKernels, clang_of_hipcc
from step_processes import paused_steps, proportional_size

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("hipcc"), reason="there is no hipcc"),
]

CLANG = clang_of_hipcc()
QUICK = (*CLANG, *WITHOUT_ROCM, "--cuda-device-only", "-Wall")
START = "#include <runtime.h>\n#include <header.h>\n"
HEADER = "#define V 7001\nstatic __device__ int warns(int x) { int unused; return x; }\n"


def source_with(value, start=START):
    return f"{start}static __global__ void k(int *p) {{ *p = warns(V) + {value}; }}\n"


@pytest.fixture
def kernels(warmjit, sanitizer_runtime, tmp_path):
    instance = HipKernels(warmjit, tmp_path / "work")
    write(instance.place / "include/header.h", HEADER)
    instance.pass_self_test(*CLANG)
    return instance


def hindrance(kernels):
    return kernels.warmjit.json("explain", "--limit", "1")[0].get("snapshot")


def passed_steps(warmjit):
    titles = [
        trust["compiler"].decode().partition("Clang for HIP's ")[2]
        for trust in warmjit.status()["snapshot_trust"]
        if not trust["untrusted"]
    ]
    return sorted(filter(None, titles))


def test_a_new_kernel_is_resumed_but_never_on_old_headers(kernels):
    command = (*CLANG, *WITHOUT_ROCM, "-c", "-Wall", "-MD", "-MF", "out/k.d")
    assert kernels.compile(source_with(1), *command) == {"builds"}
    assert kernels.compile(source_with("__LINE__; int idle"), *command) == {"gains"}
    assert kernels.last.log.count(b"In file included from k.hip:2:") == 2
    assert kernels.compile(source_with("missing")[:-3], *command) == {"gains"}
    assert kernels.last.status == 1
    write(kernels.place / "early/header.h", HEADER.replace("7001", "7002"))
    assert kernels.compile(source_with(2), *command) == {"builds"}


def test_a_header_may_get_the_inode_that_the_source_had(kernels):
    assert kernels.compile(source_with(1), *QUICK) == {"builds"}
    write(kernels.place / "k.hip", "#define LATER 5\n").rename(kernels.place / "later.h")
    source = source_with("LATER", START + 'int a;\n__global__ void b() {}\n#include "later.h"\n')
    assert kernels.compile(source, *QUICK) == {"gains"}
    assert kernels.last.status == 0


def test_a_compile_that_could_differ_starts_again_and_explain_says_why(kernels):
    assert kernels.compile(source_with(1), *QUICK) == {"builds"}
    unused = "".join(f"#define M{number}\n" for number in range(40))
    warning = '#pragma clang diagnostic warning "-Wunused-macros"\n'
    assert kernels.compile(source_with(2) + warning + unused, *QUICK) == {"redone"}
    assert "macro is not used" in hindrance(kernels)
    itself = '#ifndef AGAIN\n#define AGAIN\n#define k again\n#include "./k.hip"\n#endif\n'
    assert kernels.compile(source_with(3) + itself, *QUICK) == {"redone"}
    assert "has opened the source again" in hindrance(kernels)


def test_options_that_rule_snapshots_out_are_explained(kernels):
    assert not kernels.compile(source_with(1), *QUICK, "-g")
    assert hindrance(kernels) == "the option -g rules snapshots out"

    # The bitcode holds the number of the source location of the assembly.
    command = (*CLANG, *WITHOUT_ROCM, "-c", "-fgpu-rdc")
    assembly = '\n__global__ void a() { asm volatile("s_nop 0"); }\n'
    assert kernels.compile(source_with(1) + assembly, *command) == {"builds"}
    assert kernels.compile(source_with(2) + assembly, *command) == {"gains"}
    assert "writes bitcode" in hindrance(kernels)


def test_each_value_of_a_macro_gets_a_snapshot_of_its_own(kernels):
    for value in (1, 2):
        assert kernels.compile(source_with("N"), *QUICK, f"-DN={value}") == {"builds"}
    assert hindrance(kernels).endswith("differs in the option -DN=2")
    assert kernels.compile(source_with("N + 1"), *QUICK, "-DN=1") == {"gains"}


def test_a_pragma_that_compares_mtimes_sees_those_of_the_moment(kernels):
    assert kernels.compile(source_with(1), *QUICK) == {"builds"}
    other = write(kernels.place / "other.txt", "")
    source = write(kernels.place / "k.hip", source_with(2) + '#pragma clang dependency "other.txt"')
    for source_time, is_older in ((1000, True), (3000, False)):
        os.utime(other, (2000, 2000))
        os.utime(source, (source_time, source_time))
        kernels.check(*QUICK, *FILES)
        assert (b"older than dependency" in kernels.last.log) == is_older


def test_each_step_is_tested_and_its_memory_is_counted(kernels):
    warmjit = kernels.warmjit
    for value in (1, 2):
        kernels.compile(source_with(value), *QUICK)
    assert passed_steps(warmjit) == ["clang", "clang-offload-bundler", "lld"]
    counted = warmjit.status()["snapshot_bytes"]
    until(lambda: 0 < sum(map(proportional_size, paused_steps(warmjit))) <= counted)


def test_another_build_of_clangs_library_takes_the_test_too(kernels, tmp_path):
    real = Path(CLANG[0]).resolve().parents[1] / "lib/libclang-cpp.so.15"
    with open(shutil.copy(real, tmp_path), "ab") as copy:
        copy.write(b"another build")
    write(kernels.place / "k.hip", source_with(1))
    kernels.check(*QUICK, *FILES, env={"LD_LIBRARY_PATH": tmp_path})
    kernels.warmjit.await_tests()
    assert passed_steps(kernels.warmjit).count("clang") == 2


def test_a_kernel_on_the_real_headers_is_resumed_through_hipcc(kernels):
    source = "#include <hip/hip_runtime.h>\n__global__ void k(float *p) { *p = sinf(p[%d]); }\n"
    assert kernels.compile(source % 1, *HIPCC, "--genco") == {"builds"}
    assert kernels.compile(source % 2, *HIPCC, "--genco") == {"gains"}
