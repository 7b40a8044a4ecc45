"""Tests that the installed tree works with each library directory that a packager may choose."""

import os
import shlex
from pathlib import Path

import pytest
from harness import ROOT, Warmjit, run, write

NVRTC = min((ROOT / ".deps/toolkits/cuda").resolve().glob("lib*/libnvrtc.so.*"))
EXAMPLE = ROOT / "examples/saxpy.c"
PREFIX = Path("/opt/site/warmjit")
USER_PROJECT = f"""cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(warmjit REQUIRED)
add_executable(a {EXAMPLE})
target_link_libraries(a warmjit::warmjit)
"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """One build directory for all layouts, since only one source file depends on the layout."""
    return tmp_path_factory.mktemp("layouts") / "build"


def install(build, cwd, prefix, libdir, **env):
    # -U clears the cached layout, so that CMake treats the values as in a new build directory.
    layout = ["-UCMAKE_INSTALL_*", f"-DCMAKE_INSTALL_PREFIX={prefix}"]
    layout += [f"-DCMAKE_INSTALL_LIBDIR={libdir}", "-DCMAKE_BUILD_TYPE=None"]
    run("cmake", "-S", ROOT, "-B", build, *layout, cwd=cwd)
    run("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    run("cmake", "--install", build, cwd=cwd, env=os.environ | env)


def shim_of(warmjit, program):
    maps = run(program, "run", "--", "cat", "/proc/self/maps", env=warmjit.env)
    (shim,) = {line.split()[-1] for line in maps.splitlines() if "libwarmjit-shim" in line}
    return Path(shim)


def assert_works(build, place, prefix, libdir):
    warmjit = Warmjit(build, place, NVRTC)
    warmjit.env["PATH"] = "/usr/bin:/bin"
    module = 'eval "$(modulecmd bash load warmjit)"; env -0'
    listing = run(
        "bash", "-ec", module, env=warmjit.env | {"MODULEPATH": f"{prefix}/share/modulefiles"}
    )
    loaded = dict(each.split("=", 1) for each in listing.split("\0") if each)
    assert loaded["LD_LIBRARY_PATH"].split(":")[0] == str(libdir)

    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "warmjit", env=loaded))
    run("cc", EXAMPLE, "-o", place / "a", *flags)
    user = write(place / "user/CMakeLists.txt", USER_PROJECT).parent
    run("cmake", "-S", user, "-B", user / "build", env=loaded)
    run("cmake", "--build", user / "build")

    # With nothing on PATH, each library must find the daemon that belongs to it.
    for programs, libraries in ((prefix / "bin", libdir), (build / "bin", build / "lib")):
        try:
            assert shim_of(warmjit, programs / "warmjit") == libraries / "libwarmjit-shim.so"
            warmjit.stop()
            run(place / "a", env=warmjit.env | {"LD_LIBRARY_PATH": str(libraries)})
            assert Path(f"/proc/{warmjit.status()['pid']}/exe").resolve() == programs / "warmjitd"
        finally:
            warmjit.close()


@pytest.mark.parametrize("libdir", ["lib", "lib64", "lib/x86_64-linux-gnu"])
def test_a_relative_directory_is_below_the_prefix_and_destdir(build, tmp_path, libdir):
    cwd, stage = tmp_path / "cwd", tmp_path / "stage"
    cwd.mkdir()
    install(build, cwd, PREFIX, libdir, DESTDIR=str(stage))
    staged = stage / PREFIX.relative_to("/")
    assert not list(cwd.iterdir())
    assert all(staged in file.parents for file in stage.rglob("*") if not file.is_dir())
    assert_works(build, tmp_path, staged, staged / libdir)


@pytest.mark.parametrize("libdir", ["prefix/lib64", "elsewhere/deep/lib"])
def test_an_absolute_directory_is_taken_as_it_is(build, tmp_path, libdir):
    install(build, tmp_path, tmp_path / "prefix", tmp_path / libdir)
    assert_works(build, tmp_path, tmp_path / "prefix", tmp_path / libdir)
