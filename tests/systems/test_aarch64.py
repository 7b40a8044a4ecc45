"""Tests the aarch64 command, daemon and worker under qemu, with NVIDIA's aarch64 NVRTC."""

import os
import struct
from pathlib import Path

import pytest
from elf import EM_CUDA, Elf
from harness import ROOT, Warmjit, kernel, write

NVRTC = ROOT / ".deps/aarch64-nvrtc/nvidia/cu13/lib/libnvrtc.so.13"
EM_AARCH64 = 183


@pytest.fixture
def warmjit(tmp_path):
    instance = Warmjit(Path(os.environ["EMULATED_BUILD"]), tmp_path, NVRTC)
    yield instance
    instance.close()


def test_a_kernel_is_compiled_once_and_again_when_its_header_changes(warmjit, tmp_path):
    def compile_it():
        report = warmjit.json("compile", "k.cu", "--arch", "sm_90", "-I.", "-o", "out")
        return report["cache"], (tmp_path / "out").read_bytes()

    assert struct.unpack_from("<18xH", NVRTC.read_bytes()) == (EM_AARCH64,)
    write(tmp_path / "k.cu", kernel("N", '#include "n.h"').source)
    write(tmp_path / "n.h", "#define N 0x12345678\n")
    how, first = compile_it()
    cubin = Elf.parse(first)
    assert (how, cubin.machine) == ("miss", EM_CUDA) and struct.pack("<I", 0x12345678) in cubin.text
    warmjit.stop()
    assert compile_it() == ("hit", first)

    write(tmp_path / "n.h", "#define N 0x13572468\n")
    how, second = compile_it()
    assert how == "miss" and struct.pack("<I", 0x13572468) in Elf.parse(second).text
    assert warmjit.reason() == "header n.h changed"
    assert warmjit.stats().items() >= {"compiles": 2, "hits": 1}.items()
