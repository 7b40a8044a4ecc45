"""Tests --std-headers on real, unmodified libraries. Each example has a kernel that stores 7001."""

import pytest
from elf import Elf
from harness import ROOT, Warmjit

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples/libraries"
OPTIONS = {
    "amrex": ("--wrap", "--", "-std=c++20"),
    "eigen": ("--",),
    "glm": ("--",),
    "thrust": ("--",),
}


@pytest.fixture(scope="module")
def tools(build, tmp_path_factory, installed):
    instance = Warmjit(build, tmp_path_factory.mktemp("libraries"), installed.path, SNAPSHOT_SIZE=0)
    yield instance
    instance.close()


def check(tools, name, *arguments, **env):
    source = EXAMPLES / f"{name}.cu"
    tools.run(
        "compile", source, "-o", "out", *arguments, *OPTIONS[name], "-default-device", env=env
    )
    code = Elf.parse((tools.directory / "out").read_bytes())
    assert code.holds(7001.0) and ("cuda_smooth" in code.defined) == (name == "amrex")


@pytest.mark.parametrize("name", OPTIONS)
def test_on_nvrtc(tools, libraries, nvrtc_with_headers, name):
    if name == "amrex" and ".so.11" in nvrtc_with_headers.name:
        pytest.skip("not applicable: AMReX is in C++20, which NVRTC 11 lacks")
    if name == "thrust" and ".deps/cuda-12.1/" in str(nvrtc_with_headers.resolve()):
        pytest.skip("not applicable: the wheel of CCCL 12.1 lacks most of its headers")
    arguments = ("--arch", "sm_80", "--std-headers", *libraries)
    check(tools, name, *arguments, WARMJIT_NVRTC=str(nvrtc_with_headers))


@pytest.mark.parametrize("tool", ["--std-headers", "--hipify"])
@pytest.mark.parametrize("name", ["amrex", "eigen", "glm"])
def test_on_hiprtc(tools, libraries, hiprtc, name, tool):
    check(tools, name, "--arch", "gfx90a", tool, *libraries, WARMJIT_HIPRTC=str(hiprtc))
