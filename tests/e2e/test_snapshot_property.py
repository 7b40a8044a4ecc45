"""Tests on random programs that a compile resumed from a snapshot equals a direct compile.

The programs vary in where a snapshot can be taken, and in names, macros, options and diagnostics.
`make soak` runs this at length. SOAK_APPLICATIONS is the number of applications for each compiler,
with six kernels each for NVRTC and ten for hiprtc. SEED seeds the choice of applications.
"""

import os
import pickle
import random

import pytest
from applications import Application
from hip_applications import HipApplication

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("SEED", "1"))
APPLICATIONS = int(os.environ.get("SOAK_APPLICATIONS", "6"))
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


def requests_of(make_application, place):
    for number in range(APPLICATIONS):
        (directory := place / str(number)).mkdir()
        application = make_application(number, directory)
        for _ in range(application.kernel_count):
            request = application.request()
            (place / "last.pickle").write_bytes(pickle.dumps(request))  # to reproduce a failure
            yield request


def check_counters(warmjit, title, kind):
    stats = warmjit.stats()
    print(f"\n{title}, seed {SEED}:", {key: stats[key] for key in stats if "snapshot" in key})
    assert stats["snapshot_uses"] >= APPLICATIONS * kind.kernel_count / 6
    assert stats["lost_jobs"] == 0


def test_nvrtc(warmjit, nvrtc, tmp_path):
    title = f"NVRTC {nvrtc.version}"
    generator = random.Random(f"{SEED} {title}")
    first = generator.randrange(len(NVRTC_OPTIONS))

    def make_application(number, directory):
        options = NVRTC_OPTIONS[(first + number) % len(NVRTC_OPTIONS)]
        return Application(generator, (*options, "-std=c++17"), directory)

    warmjit.library = nvrtc.path
    warmjit.await_self_test()
    for request in requests_of(make_application, tmp_path):
        assert warmjit.compile(request) == nvrtc.compile(request)
    check_counters(warmjit, title, Application)


def test_hiprtc(warmjit, hiprtc, direct_hiprtc, tmp_path):
    generator = random.Random(f"{SEED} hiprtc")
    statuses = []
    warmjit.library = hiprtc
    warmjit.await_self_test()
    for request in requests_of(lambda _, directory: HipApplication(generator, directory), tmp_path):
        served = warmjit.compile(request)
        direct_hiprtc.check(request, served)
        statuses.append(served.status)
    check_counters(
        warmjit, f"hiprtc, {statuses.count(0)} of {len(statuses)} with code", HipApplication
    )
    assert statuses.count(0) >= len(statuses) / 3
