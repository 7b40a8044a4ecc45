"""Tests that other builds can use an installed tree that has been moved."""

import re
import shlex

import pytest
from harness import ROOT, run, write

EXAMPLE = ROOT / "examples/saxpy.c"


@pytest.fixture(scope="module")
def flags(sanitizers):
    """The compiler flags for a user's program: a sanitized library needs a sanitized program."""
    return [f"-fsanitize={sanitizers}"] if sanitizers else []


def assert_served_from(prefix, warmjit, program, **env):
    assert "_Z5saxpyIfEvT_PKS0_PS0_" in run(program, env=warmjit.env | env)
    assert "from the cache" in run(program, env=warmjit.env | env)
    assert run("readlink", f"/proc/{warmjit.status()['pid']}/exe") == f"{prefix}/bin/warmjitd\n"


def test_pkg_config(prefix, flags, warmjit, tmp_path):
    env = warmjit.env | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    found = shlex.split(run("pkg-config", "--cflags", "--libs", "warmjit", env=env))
    run("cc", "-std=c99", "-pedantic", "-Werror", EXAMPLE, "-o", tmp_path / "a", *found, *flags)
    assert_served_from(prefix, warmjit, tmp_path / "a", LD_LIBRARY_PATH=f"{prefix}/lib")


@pytest.mark.parametrize("target", ["warmjit", "warmjit_static"])
def test_cmake_from_cxx(prefix, flags, warmjit, tmp_path, target):
    write(tmp_path / "main.cpp", EXAMPLE.read_text())
    write(
        tmp_path / "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.18)
        project(user CXX)
        find_package(warmjit 0.1 REQUIRED)
        add_executable(a main.cpp)
        target_link_libraries(a warmjit::{target})""",
    )
    settings = (f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_FLAGS={' '.join(flags)}")
    run("cmake", "-S", tmp_path, "-B", tmp_path / "b", *settings)
    run("cmake", "--build", tmp_path / "b")
    path = f"{prefix}/bin" if "static" in target else ""
    assert_served_from(prefix, warmjit, tmp_path / "b/a", PATH=path)


@pytest.mark.parametrize("library", [["-D", "libwarmjit.so"], ["-g", "libwarmjit.a"]])
def test_the_libraries_export_the_header_and_nothing_else(prefix, library):
    header = (prefix / "include/warmjit/warmjit.h").read_text()
    declared = set(re.findall(r"^WJ_API .*?(wj_\w+)\(", header, re.MULTILINE))
    listing = run("nm", "--defined-only", library[0], prefix / "lib" / library[1])
    assert set(re.findall(r" [B-Z] (\w+)", listing)) == declared
