"""Tests that the build of `make test-old-system`, in OLD_BUILD, runs on the old libraries."""

import os
from pathlib import Path

from harness import ROOT, Warmjit, kernel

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
