"""Tests the hint that follows the error for a missing header, such as "try --std-headers"."""

import pytest
from harness import write
from hiprtc import compile_directly, without_chance
from nvrtc import Request
from supplied import GFX90A, includes

pytestmark = pytest.mark.slow


def test_a_missing_header_suggests_the_flag_outside_the_log(std, installed):
    for name, hinted in (("cstdint", True), ("cub/cub.cuh", True), ("mine.h", False)):
        source = write(std.directory / "k.cu", includes([name])).read_text()
        done = std.run("compile", "k.cu", "--arch", "sm_80", status=1)
        log = installed.compile(Request(source)).log.decode()
        hint = f"warmjit: NVRTC has no <{name}> of its own; try --std-headers"
        assert done.stderr.startswith(log + hint) if hinted else done.stderr == log


@pytest.mark.parametrize(
    "name", ["cuda_runtime.h", "cuda_fp16.h", "library_types.h", "cuda/std/bit"]
)
def test_a_missing_toolkit_header_names_the_options_that_find_it(std, name):
    write(std.directory / "k.cu", includes([name]))
    command = ("compile", "k.cu", "--arch", "sm_80")
    message = std.json(*command, status=1)["message"]
    advice, _, options = message.partition(", or ")
    assert advice == f"NVRTC has no <{name}> of its own; try --std-headers"
    assert options.startswith("-I /")
    std.run(*command, *options.split())


def test_a_missing_header_gets_a_hint_on_hiprtc_too(std_hip, hiprtc):
    # The system may have HIP's headers in /usr/include, which the second case must not find.
    for name, options in (("cstdint", ()), ("hip/hip_runtime.h", ("-nostdlibinc",))):
        source = write(std_hip.directory / "k.cu", includes([name])).read_text()
        said = std_hip.json("compile", "k.cu", "--arch", "gfx90a", "--", *options, status=1)
        assert f"hiprtc has no <{name}> of its own; try --std-headers" in said["message"]
    log = compile_directly(hiprtc, Request(source, (*GFX90A, *options))).log
    assert without_chance(said["log"].encode()) == log
    write(std_hip.directory / "k.cu", includes(["cuda_fp16.h"]))
    said = std_hip.json("compile", "k.cu", "--arch", "gfx90a", status=1)
    assert said["message"] == "<cuda_fp16.h> is CUDA's; try --hipify"
