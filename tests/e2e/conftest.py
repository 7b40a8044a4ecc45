"""The fixtures and options of the end-to-end tests: compilers, caches, nodes and remote caches."""

import functools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import (
    PHYSICS,
    PROGRAMS,
    ROOT,
    Gate,
    Warmjit,
    kernel,
    nvrtc_wrapper,
    run,
    sanitizers_of,
    shared_library,
    write,
    write_entry,
)
from hiprtc import Hiprtc
from nvcc import NVCC
from nvrtc import Nvrtc
from object_store import MINIO, Minio, MockStore
from programs import TILE_PACKAGES, TILEIRAS
from redis_server import Redis
from stores import SharedDirectory, SharedServer
from supplied import std, std_hip  # noqa: F401 (fixtures)

# deploy/bootstrap.sh puts the toolkits below .deps.
TOOLKIT = (ROOT / ".deps/toolkits/cuda").resolve()


def wheel_library(release, name):
    """Returns the path of a library in a CUDA wheel, or a nonexistent path if it is not fetched."""
    home = ROOT / f".deps/cuda-{release}"
    return min(home.glob(f"nvidia/*/lib/{name}.so.*"), default=home / "missing" / name)


RELEASES = {"installed": min(TOOLKIT.glob("lib*/libnvrtc.so.*"), default=TOOLKIT).parent} | {
    release: wheel_library(release, "libnvrtc").parent
    for release in ("11.8", "12.1", "12.4", "12.8", "12.9", "13.5")
}
LINKERS = {
    release: wheel_library(release, "libnvJitLink")
    for release in ("12.0", "12.1", "12.4", "12.8", "12.9", "13.5")
}
OLD_RELEASES = [release for release in RELEASES | LINKERS if release.startswith(("11.", "12."))]
OLD_LINKER = LINKERS["12.9"]
ROCM = (ROOT / ".deps/toolkits/rocm").resolve()


def pytest_addoption(parser):
    parser.addoption("--build", default=ROOT / "build", help="the build directory to test")
    parser.addoption("--no-skips", action="store_true", help="fail a test that lacks what it needs")


def pytest_configure():
    """Restores SIGINT, which a shell's background job ignores and would pass on as ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if any(value in OLD_RELEASES for value in parameters):
        item.add_marker("old_release")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Under --no-skips, turns a skip into a failure, unless its reason says "not applicable"."""
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        reason = report.longrepr[2]
        if "not applicable" not in reason:
            report.outcome, report.longrepr = "failed", f"{reason}, and --no-skips is given"
    return report


@pytest.fixture(scope="session")
def build(request):
    return Path(request.config.getoption("--build")).resolve()


@pytest.fixture(scope="session")
def sanitizers(build):
    return sanitizers_of(build)


@pytest.fixture(scope="session")
def toolkit():
    return TOOLKIT


@pytest.fixture(scope="session")
def releases():
    return functools.cache(lambda name: Nvrtc(RELEASES[name]))


@pytest.fixture(scope="session", params=RELEASES)
def nvrtc(request, releases):
    """Each release of NVRTC in turn, called directly."""
    return releases(request.param)


@pytest.fixture(scope="session", params=RELEASES)
def nvrtc_with_headers(request, releases, tmp_path_factory):
    """The path of each release's library in turn, with that release's headers beside it."""
    library = releases(request.param).path
    if request.param == "installed":
        return library
    headers = ROOT / f".deps/headers-{request.param}/nvidia"
    place = tmp_path_factory.mktemp("toolkit")
    for folder in [*headers.glob("*/include"), library.parent]:
        (place / folder.parent.name).mkdir(exist_ok=True)
        (place / folder.parent.name / folder.name).symlink_to(folder)
    return place / library.relative_to(library.parents[2])


@pytest.fixture(scope="session")
def libraries():
    """The -I options for the headers of AMReX, Eigen and GLM."""
    include = ROOT / ".deps/libraries/include"
    if not include.exists():
        pytest.skip("AMReX, Eigen and GLM have not been fetched")
    return (f"-I{ROOT}/examples/libraries", f"-I{include}", f"-I{include}/eigen3")


@pytest.fixture(scope="session")
def installed(releases):
    return releases("installed")


@pytest.fixture(scope="session")
def linker():
    return min(TOOLKIT.glob("lib*/libnvJitLink.so.*"))


@pytest.fixture(scope="session")
def hiprtc():
    library = min(ROCM.glob("lib/libhiprtc.so*"), default=None)
    return library or pytest.skip("there is no ROCm")


@pytest.fixture(scope="session")
def direct_hiprtc(tmp_path_factory, hiprtc):
    place = tmp_path_factory.mktemp("direct")
    reference = Hiprtc(hiprtc, shared_library("chosen_random.c", place / "libchosen.so"))
    yield reference
    reference.close()


@pytest.fixture(scope="session")
def drivers(tmp_path_factory):
    place = tmp_path_factory.mktemp("drivers")
    for name in ("libcuda.so.1", "libamdhip64.so"):
        shared_library("seeming_drivers.c", place / name)
    return place


@pytest.fixture
def start_redis(tmp_path):
    started = []
    yield lambda *more, **named: started.append(Redis(tmp_path, *more, **named)) or started[-1]
    for server in started:
        server.kill()


@pytest.fixture
def redis(start_redis):
    return start_redis()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    if not MINIO.exists():
        pytest.skip("MinIO has not been fetched")
    server = Minio(tmp_path_factory.mktemp("minio"))
    yield server
    server.kill()


@pytest.fixture
def bucket(warmjit, minio):
    """A new bucket on a real server, which `warmjit` and its nodes use as their remote cache."""
    made = minio.make_bucket()
    made.connect(warmjit)
    return made


@pytest.fixture
def mock_store(warmjit):
    """Likewise for an imitation of a server, whose answers a test can change."""
    with MockStore() as server:
        server.connect(warmjit)
        yield server


@pytest.fixture(params=["directory", "redis"])
def remote(request, tmp_path):
    """Each kind of remote cache in turn."""
    if request.param == "redis":
        return SharedServer(request.getfixturevalue("redis"))
    return SharedDirectory(tmp_path / "remote")


@pytest.fixture(scope="session")
def empty_cache(build, tmp_path_factory, installed, linker, gated_library):
    """A cache with no entries, which tests copy.

    The cache already has the compilers' digests and self-test results, which take longer to compute
    than most tests take to run.
    """
    place = tmp_path_factory.mktemp("empty")
    maker = Warmjit(build, place, installed.path, NVJITLINK=linker)
    try:
        for library in (installed.path, gated_library):
            assert maker.compile(kernel(1), library).status == 0
            maker.await_tests()
        maker.run("link", write(place / "k.cu", kernel(1).source), "--arch", "sm_80", "-o", "out")
        maker.run(NVCC, "-ptx", place / "k.cu", "-o", "out")
        maker.await_tests()
        maker.run("clear")
        maker.run("stats", "--zero")
    finally:
        maker.close()
    (maker.cache / "daemon.log").unlink()
    return maker.cache


@pytest.fixture
def warmjit(request, build, tmp_path, installed, linker):
    """A Warmjit with an empty cache and the installed NVRTC. The daemon starts on first use."""
    instance = Warmjit(build, tmp_path, installed.path, NVJITLINK=linker)
    if not request.node.get_closest_marker("first_use"):
        shutil.copytree(request.getfixturevalue("empty_cache"), instance.cache)
    yield instance
    instance.close()


@pytest.fixture
def sanitizer_runtime(warmjit):
    """In a sanitized build, preloads ASan into all of a test's processes, for the shim's sake."""
    warmjit.env |= warmjit.shim_env


@pytest.fixture
def node(warmjit, build, tmp_path, empty_cache):
    """Gives a function that simulates another node: a Warmjit with its own cache and daemon.

    Each node has the settings and working directory of `warmjit`.
    """
    made = []

    def make(**settings):
        instance = Warmjit(build, tmp_path, warmjit.library)
        instance.cache = shutil.copytree(empty_cache, tmp_path / f"node{len(made)}")
        instance.env = dict(warmjit.env)
        instance.set(DIR=instance.cache, **settings)
        made.append(instance)
        return instance

    yield make
    for instance in made:
        instance.close()


@pytest.fixture(scope="module")
def shared(build, tmp_path_factory, nvrtc):
    """A Warmjit whose cache is shared by all of a module's tests of one NVRTC release."""
    instance = Warmjit(build, tmp_path_factory.mktemp("shared"), nvrtc.path)
    yield instance
    instance.close()


@pytest.fixture(scope="session")
def gated_library(tmp_path_factory, installed):
    library = tmp_path_factory.mktemp("gated") / "libnvrtc.so"
    return nvrtc_wrapper("gated_nvrtc.c", library, installed)


@pytest.fixture
def fickle(warmjit, installed, tmp_path):
    """Gives a function that makes `warmjit` use fickle_nvrtc.c, whose snapshots go wrong."""

    def use(trigger, *options):
        library = tmp_path / "libnvrtc.so"
        nvrtc_wrapper("fickle_nvrtc.c", library, installed, f'-DTRIGGER="{trigger}"', *options)
        warmjit.library = library
        warmjit.set(NVRTC=library)

    return use


@pytest.fixture
def gate(warmjit, gated_library):
    """Makes `warmjit` use gated_nvrtc.c, and gives the Gate at which the test holds compiles."""
    warmjit.library = gated_library
    warmjit.set(NVRTC=gated_library, SNAPSHOT_SIZE=0, JOBS=2)
    with tempfile.TemporaryDirectory() as short:  # a socket's path must be short
        instance = Gate(Path(short, "gate"))
        yield instance
        instance.open()


@pytest.fixture(scope="session")
def nvcc(toolkit):
    def compile_with_nvcc(source, output, *options):
        subprocess.run([toolkit / "bin/nvcc", source, "-o", output, *options], check=True)

    return compile_with_nvcc


@pytest.fixture(scope="session")
def offline(tmp_path_factory, nvcc, installed):
    """A directory of link inputs: a kernel and the function that it calls, in each format."""
    place = tmp_path_factory.mktemp("offline")
    nvcc(PHYSICS, place / "physics.o", "-dc", "-arch=sm_90")
    nvcc(PHYSICS, place / "physics-lto.o", "-dc", "-gencode", "arch=compute_90,code=lto_90")
    nvcc(PHYSICS, place / "physics.fatbin", "-fatbin", "-rdc=true", "-arch=sm_90")
    subprocess.run(["ar", "rcs", "libphysics.a", "physics.o"], cwd=place, check=True)
    subprocess.run(["ar", "rcsT", "thin.a", "physics.o"], cwd=place, check=True)
    write_entry(place, installed)
    return place


@pytest.fixture(scope="module")
def bytecode(tmp_path_factory):
    """A directory with 16.bytecode, 32.bytecode and 64.bytecode, and the script that they name."""
    if not TILEIRAS.exists():
        pytest.skip("tileiras has not been fetched")
    place = tmp_path_factory.mktemp("bytecode")
    script = shutil.copy(PROGRAMS / "tile_kernels.py", place)
    env = os.environ | {"PYTHONPATH": str(TILE_PACKAGES), "XDG_CACHE_HOME": str(place)}
    run(sys.executable, script, place, env=env)
    return place


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    place = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, "--prefix", place / "first")
    return (place / "first").rename(place / "moved")


@pytest.fixture(params=["sm_90", "gfx90a"])
def arch(request, tools):
    """--arch for each vendor in turn. The module must have a Warmjit fixture called `tools`."""
    if request.param == "gfx90a":
        tools.set(HIPRTC=request.getfixturevalue("hiprtc"))
    return ("--arch", request.param)
