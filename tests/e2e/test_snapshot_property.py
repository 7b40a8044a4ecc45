"""Whatever the cuts, names, macros, options and diagnostics, a resumed compile is a direct one.

`make soak` runs this at length. SOAK_APPLICATIONS is the number for each compiler, and SEED picks
others.
"""

import os
import pickle
import random
from dataclasses import replace

import pytest
from applications import Application
from harness import Warmjit

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("SEED", "1"))
APPLICATIONS = int(os.environ.get("SOAK_APPLICATIONS", "6"))
KERNELS = 6
NVRTC_OPTIONS = (
    ("-arch=sm_80",),
    ("-arch=sm_86", "-lineinfo"),
    ("-arch=sm_80", "-G"),
    ("-arch=sm_80", "-rdc=true"),
    ("-arch=sm_80", "-dlto"),
    ("-arch=compute_75", "--use_fast_math", "-default-device"),
    ("-arch=sm_80", "-dlto", "-lineinfo"),
    ("-arch=sm_80", "-rdc=true", "-G", "-w"),
)
HIP_OPTIONS = (
    ("--offload-arch=gfx90a",),
    ("--offload-arch=gfx942", "-Wall", "-Wextra"),
    ("--offload-arch=gfx1030", "-O1", "-ffast-math"),
    ("--offload-arch=gfx90a", "-O0", "-Wunused-macros"),
)


def observe(answer):
    """hiprtc lays out two or more name expressions by chance."""
    if "hsaco" in answer.outputs and len(answer.lowered) > 1:
        return replace(answer, outputs={})
    return answer


def check(warmjit, reference, option_sets, place, seed):
    generator = random.Random(f"{SEED} {seed}")
    warmjit.await_self_test()
    first = generator.randrange(len(option_sets))
    for number in range(APPLICATIONS):
        (directory := place / str(number)).mkdir()
        options = (*option_sets[(first + number) % len(option_sets)], "-std=c++17")
        application = Application(generator, options, directory)
        for _ in range(KERNELS):
            request = application.request()
            (place / "last.pickle").write_bytes(pickle.dumps(request))  # to reproduce a failure
            assert observe(warmjit.compile(request)) == observe(reference.compile(request))
    stats = warmjit.stats()
    print(f"\n{seed}, seed {SEED}:", {key: stats[key] for key in stats if "snapshot" in key})
    assert stats["snapshot_uses"] >= APPLICATIONS * KERNELS / 6
    assert stats["lost_jobs"] == 0


def test_nvrtc(warmjit, nvrtc, tmp_path):
    warmjit.library = nvrtc.path
    check(warmjit, nvrtc, NVRTC_OPTIONS, tmp_path, f"NVRTC {nvrtc.version}")


@pytest.fixture
def plain_hiprtc(build, hiprtc, tmp_path):
    """Called directly, hiprtc never gives the same bytes twice; test_hip.py compares with that."""
    (tmp_path / "plain").mkdir()
    instance = Warmjit(build, tmp_path / "plain", hiprtc, SNAPSHOT_SIZE=0)
    yield instance
    instance.close()


def test_hiprtc(warmjit, plain_hiprtc, tmp_path):
    warmjit.library = plain_hiprtc.library
    check(warmjit, plain_hiprtc, HIP_OPTIONS, tmp_path, "hiprtc")
