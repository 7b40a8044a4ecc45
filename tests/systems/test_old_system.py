"""Tests that the build of `make test-old-system`, in OLD_BUILD, runs on the old libraries."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Warmjit, cc, kernel, run, shared_library

NVRTC = min((ROOT / ".deps/toolkits/cuda").resolve().glob("lib*/libnvrtc.so.*"))
DEPS = (ROOT / ".deps").resolve()


def libraries_of(pid):
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return {Path(line.split()[-1]) for line in lines if ".so" in line}


def test_the_daemon_and_the_worker_load_nothing_of_this_machines(tmp_path):
    warmjit = Warmjit(Path(os.environ["OLD_BUILD"]).resolve(), tmp_path, NVRTC)
    try:
        assert warmjit.compile(kernel(1)).status == 0
        status = warmjit.status()
        for pid in (status["pid"], status["workers"][0]["pid"]):
            loaded = {each for each in libraries_of(pid) if each.parent != NVRTC.resolve().parent}
            assert "libc-2.28.so" in {each.name for each in loaded}
            assert all(str(each).startswith(f"{DEPS}/old-") for each in loaded), loaded
    finally:
        warmjit.close()


def build_program(kind, place):
    """Builds a program with `cc`, which is the old system's."""
    if kind == "linked":
        cuda = [f"-I{NVRTC.parents[1]}/include", NVRTC, min(NVRTC.parent.glob("libnvJitLink.so.*"))]
        return cc("linked.c", place / "program", *cuda, "-pthread", "-ldl")
    if kind == "dlsym":
        return cc("looks_up.c", place / "program", "-ldl")
    module = shared_library("looks_up.c", place / "module.so", "-DMODULE", "-ldl")
    return cc("looks_up.c", place / "program", f'-DLOADS="{module}"')


@pytest.mark.parametrize("kind", ["linked", "dlsym", "no libdl"])
def test_a_shim_from_a_newer_system_does_no_harm(tmp_path, kind):
    program = build_program(kind, tmp_path)
    shim = Path(os.environ["OLD_BUILD"]).resolve() / "host/lib/libwarmjit-shim.so"
    plain = {"LD_LIBRARY_PATH": f"{os.environ['LD_LIBRARY_PATH']}:{NVRTC.parent}"}
    env = plain | {"LD_PRELOAD": str(shim), "LD_BIND_NOW": "1", "WARMJIT_DISABLE": "1"}
    loaded = run(program, env=env | {"LD_TRACE_LOADED_OBJECTS": "1"})
    assert str(shim) in loaded and "sysroot/lib64/libc.so.6" in loaded
    done = subprocess.run([program], env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, run(program, env=plain), "")
