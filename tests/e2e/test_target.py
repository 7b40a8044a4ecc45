"""Tests <warmjit/device/target.h> under each compiler, and how warmjit supplies that header."""

import shutil
import subprocess
from dataclasses import replace

import pytest
from elf import Elf
from harness import ROOT, Warmjit, kernel, sibling, write
from hiprtc import compile_directly
from nvrtc import Request

INCLUDE = "#include <warmjit/device/target.h>\n"
GFX90A = ("--offload-arch=gfx90a",)
ON_DEVICE, ON_HOST = 7001.0, 9002.0
# Each branch calls a function that only its own side has, so the wrong branch would not compile.
SOURCE = f"""{INCLUDE}
#if defined(__CUDACC__) || defined(__HIP__)
__attribute__((device)) float only_on_device(float x) {{ return x; }}
#endif
#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
float only_on_host(float x) {{ return x; }}
#endif

WJ_HOST_DEVICE float where(int asked)
{{
    if (asked)
        WJ_IF_ON_DEVICE((float a = 7000, b = 1; return only_on_device(a + b);))
    else
        return 0;
    WJ_IF_ON_HOST((float a = 9000, b = 2; return only_on_host(a + b);))
    return -1;
}}

#if defined(__CUDACC__) || defined(__HIP__)
__attribute__((global)) void k(float *p) {{ *p = where(1); }}
#endif
#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__)
int main(void) {{ return where(1) != {ON_HOST}f || where(0) != 0; }}
#endif
"""


def takes_the_device_branch(code):
    elf = Elf.parse(code)
    return elf.holds(ON_DEVICE) and not elf.holds(ON_HOST)


@pytest.fixture(scope="module")
def served(build, tmp_path_factory, installed):
    instance = Warmjit(build, tmp_path_factory.mktemp("target"), installed.path)
    yield instance
    instance.close()


def found(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-14"])
def test_host_compilers(tmp_path, compiler, language):
    options = ("-x", language, f"-I{ROOT}/include", "-Wall", "-Wextra", "-pedantic", "-Werror")
    source = write(tmp_path / "k.cu", SOURCE)
    subprocess.run([found(compiler), *options, source, "-o", tmp_path / "k"], check=True)
    subprocess.run([tmp_path / "k"], check=True)


def test_both_passes_of_clangs_hip_mode(tmp_path):
    source = write(tmp_path / "k.cu", SOURCE.replace("((global))", "((device, used))"))
    command = [found("clang-14"), "-x", "hip", "--offload-arch=gfx90a", "-nogpuinc", "-nogpulib"]
    command += [f"-I{ROOT}/include", "-S", "-emit-llvm", "-O1", source, "-o", "-"]
    for side, taken, left in (("device", "7.001", "9.002"), ("host", "9.002", "7.001")):
        code = subprocess.check_output([*command, f"--cuda-{side}-only"], text=True)
        assert f"float {taken}" in code and f"float {left}" not in code


def test_both_passes_of_nvcc(tmp_path, nvcc, toolkit):
    options = (f"-I{ROOT}/include", "-arch=sm_80", f"-L{toolkit}/lib", f"--keep-dir={tmp_path}")
    nvcc(write(tmp_path / "k.cu", SOURCE), tmp_path / "k", *options, "--keep")
    subprocess.run([tmp_path / "k"], check=True)
    (cubin,) = tmp_path.glob("k.*cubin")
    assert takes_the_device_branch(cubin.read_bytes())


def test_nvrtc_needs_no_include_path(served, nvrtc):
    answer = served.compile(Request(SOURCE), nvrtc.path)
    assert takes_the_device_branch(answer.outputs["cubin"])
    direct = nvrtc.compile(Request(SOURCE, ("-arch=sm_80", f"-I{ROOT}/include")))
    assert answer.outputs == direct.outputs


def test_hiprtc_needs_none(served, hiprtc):
    answer = served.compile(Request(SOURCE, GFX90A), hiprtc)
    assert takes_the_device_branch(answer.outputs["hsaco"])


def test_a_header_on_disk_may_include_it(served, hiprtc, tmp_path):
    request = Request(f'#include "{write(tmp_path / "where.h", SOURCE)}"\n', GFX90A)
    for cache in ("miss", "hit"):
        answer = served.compile(request, hiprtc)
        assert answer.cache == cache and takes_the_device_branch(answer.outputs["hsaco"])


def test_it_goes_into_a_snapshot(served, tmp_path):
    write(tmp_path / "h.h", INCLUDE)
    value = "0; WJ_IF_ON_DEVICE((*p = 7001;))"
    for prefix in (INCLUDE, '#include "h.h"\n'):
        request = kernel(value, prefix, cwd=tmp_path)
        answer = served.warm_snapshot(request)
        assert b"7001" in answer.outputs["ptx"]
        assert answer == served.compile(sibling(request, "first"))


def test_the_callers_own_copy_wins(served, installed, tmp_path):
    write(tmp_path / "warmjit/device/target.h", "#define V 1\n")
    in_memory = (("warmjit/device/target.h", "#define V 2\n"),)
    for request in (
        kernel("V", INCLUDE, options=("-arch=sm_80", f"--include-path={tmp_path}")),
        kernel("V", INCLUDE, headers=in_memory),
        kernel("V", '#include "warmjit/device/target.h"', cwd=tmp_path),
    ):
        answer = served.compile(request)
        assert answer.status == 0 and answer == installed.compile(request)


def test_requests_that_do_not_include_it_are_untouched(served, installed, hiprtc):
    mention = "// <warmjit/device/target.h> is not included\n"
    for prefix in (mention, "#include <warmjit/device/other.h>", "#include <warmjit/std/cmath>"):
        request = kernel(1, prefix, options=("-arch=sm_80", "-G"))
        assert served.compile(request) == installed.compile(request)
    request = kernel(1, mention, options=(*GFX90A, "-cuid=given"))
    assert served.compile(request, hiprtc) == compile_directly(hiprtc, request)


def test_a_release_that_changes_it_is_seen(build, installed, tmp_path):
    """The later release is a copy of this build, with the embedded header's text patched."""
    later = tmp_path / "later"
    shutil.copytree(build / "bin", later / "bin")
    shutil.copy(build / "CMakeCache.txt", later)
    for program in (later / "bin/warmjitd", later / "bin/warmjit-worker"):
        old, new = b"#define WARMJIT_DEVICE_TARGET_H", b"#define LATER_RELEASE          "
        assert old in program.read_bytes()
        program.write_bytes(program.read_bytes().replace(old, new))
    check = "#ifdef LATER_RELEASE\n#define V 7002\n#else\n#define V 7001\n#endif\n"
    write(tmp_path / "h.h", INCLUDE + check)
    write(tmp_path / "o.h", "")
    users = [kernel("V", INCLUDE + check), kernel("V", '#include "h.h"', cwd=tmp_path)]
    users.append(replace(kernel("V"), options=("-arch=sm_80", f"--pre-include={tmp_path}/h.h")))
    for place, value, bystander in ((build, b"7001", "miss"), (later, b"7002", "hit")):
        warmjit = Warmjit(place, tmp_path, installed.path, SNAPSHOT_SIZE=0)
        try:
            assert all(value in warmjit.compile(request).outputs["ptx"] for request in users)
            assert warmjit.compile(kernel(1, '#include "o.h"', cwd=tmp_path)).cache == bystander
        finally:
            warmjit.close()


def test_the_example(served, hiprtc, tmp_path):
    example = ROOT / "examples/target.cu"
    for arch in ("sm_90", "gfx90a"):
        command = ("compile", example, "--arch", arch, "-o", tmp_path / arch)
        assert served.run(*command, env={"WARMJIT_HIPRTC": str(hiprtc)}).stderr == ""
        assert "tally" in Elf.parse((tmp_path / arch).read_bytes()).defined
    command = ["c++", f"-I{ROOT}/include", "-x", "c++", example, "-o", tmp_path / "host"]
    subprocess.run(command, check=True)
    assert subprocess.check_output([tmp_path / "host"]) == b"0 2\n"
