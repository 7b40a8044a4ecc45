"""Tests that each release of nvJitLink gives its own answer, and never reaches the GPU driver."""

import subprocess
import sys
from pathlib import Path

import nvjitlink
import pytest
from conftest import LINKERS, wheel_library
from harness import ENTRY, SUPPORT, shared_library, write
from nvrtc import Nvrtc, Request
from shim import plainly, shimmed

FUNCTION = 'extern "C" __device__ float conductivity(float x) { return x * FACTOR; }\n'
DIRECT = f"""import hashlib, pathlib, sys
sys.path.insert(0, {str(SUPPORT)!r})
import nvjitlink
log, code = nvjitlink.link(sys.argv[1], sys.argv[2].split(), list(map(pathlib.Path, sys.argv[3:])))
print(repr(log), hashlib.sha256(code).hexdigest(), len(code))
"""


@pytest.fixture(params=LINKERS)
def release(request):
    return request.param


@pytest.fixture
def library(release, warmjit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warmjit.set(NVJITLINK=LINKERS[release])
    return LINKERS[release]


@pytest.fixture
def compiler(release):
    return Nvrtc(wheel_library(release, "libnvrtc").parent)


def write_inputs(compiler, kind, factor):
    options = ("-arch=sm_80", "-dlto" if kind == "ltoir" else "-rdc=true", "-DSCALE=3")
    paths = [Path(f"entry.{kind}"), Path(f"function.{kind}")]
    for path, source in zip(paths, (ENTRY, FUNCTION), strict=True):
        code = compiler.compile(Request(source, (*options, f"-DFACTOR={factor}"))).outputs[kind]
        path.write_bytes(code[:-1] if kind == "ptx" else code)
    return paths


@pytest.mark.parametrize("kind", ["cubin", "ptx", "ltoir"])
def test_the_answer_is_its_own_and_follows_the_inputs(warmjit, library, compiler, kind):
    lto = kind == "ltoir"
    codes = set()
    for factor in (5, 7):
        inputs = write_inputs(compiler, kind, factor)
        log, code = nvjitlink.link(library, ["-arch=sm_80", *["-lto"] * lto], inputs)
        codes.add(code)
        for cache in ("miss", "hit"):
            report = warmjit.json("link", *inputs, "--arch=sm_80", "-o", "out", *["--lto"] * lto)
            assert (report["cache"], report["log"], Path("out").read_bytes()) == (cache, log, code)
    assert len(codes) == 2 and all(codes)


def test_an_edit_to_a_units_header_is_seen(warmjit, library, compiler):
    warmjit.set(NVRTC=compiler.path)
    write(Path("entry.cu"), f"#define SCALE 3\n{ENTRY}")
    write(Path("function.cu"), f'#include "h.h"\n{FUNCTION}')
    codes = []
    for factor, cache in ((5, "miss"), (7, "miss"), (5, "hit")):
        write(Path("h.h"), f"#define FACTOR {factor}\n")
        report = warmjit.json("link", "entry.cu", "function.cu", "--arch=sm_80", "-o", "out")
        assert report["cache"] == cache
        codes.append(Path("out").read_bytes())
    assert codes[0] == codes[2] != codes[1]


@pytest.mark.usefixtures("sanitizer_runtime")
@pytest.mark.parametrize("missing", [0, 1])
def test_a_program_under_the_shim_gets_the_same(warmjit, library, compiler, missing):
    inputs = write_inputs(compiler, "cubin", 5)[: 2 - missing]
    command = (sys.executable, "-c", DIRECT, library, "-arch=sm_80", *inputs)
    expected = plainly(warmjit, *command)
    for outcome in ("compiles", "hits"):
        run, counts = shimmed(warmjit, *command)
        assert run.stdout == expected and +counts == {"bypasses" if missing else outcome: 1}


def test_no_worker_touches_the_driver(warmjit, library, compiler, tmp_path):
    driver = shared_library("wary_driver.c", tmp_path / "driver/libcuda.so.1")
    driver.with_name("libcuda.so").symlink_to(driver)
    inputs = write_inputs(compiler, "ptx", 5)
    witness = tmp_path / "touched"
    warmjit.env |= {"LD_LIBRARY_PATH": str(driver.parent), "DRIVER_WITNESS": str(witness)}
    for cache in ("miss", "hit"):
        assert warmjit.json("link", *inputs, "--arch=sm_80", "-o", "out")["cache"] == cache
    assert Path("out").read_bytes() == nvjitlink.link(library, ["-arch=sm_80"], inputs)[1]
    (worker,) = warmjit.status()["workers"]
    assert "libcuda" not in Path(f"/proc/{worker['pid']}/maps").read_text()
    assert not witness.exists()
    # These releases do call the driver when they are used directly.
    if library in (LINKERS["12.1"], LINKERS["12.4"]):
        direct = [sys.executable, "-c", DIRECT, library, "-arch=sm_80", *inputs]
        subprocess.run(direct, env=warmjit.env, capture_output=True)
        assert witness.exists()
