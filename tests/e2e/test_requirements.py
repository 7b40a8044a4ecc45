"""Tests how the build's dependencies are installed, reported when missing, and documented."""

import ast
import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT, write

BOOTSTRAP = ROOT / "deploy/bootstrap.sh"
SPACK_RECIPE = ROOT / "deploy/spack/spack_repo/warmjit/packages/warmjit/package.py"
PACKAGES = {
    "apt-get": "libuv1-dev libsqlite3-dev libssl-dev libzstd-dev libjansson-dev libhiredis-dev"
    " libmsgpack-dev",
    "dnf": "libuv-devel sqlite-devel openssl-devel libzstd-devel jansson-devel hiredis-devel"
    " msgpack-devel",
}
TOOLS = ("bash", "env", "dirname", "realpath", "nproc", "true", "make", "cc", "cmake", "pkg-config")
# For each pkg-config module, its name in the docs, in conda-forge and in Spack.
NAMES = {
    "libuv": ("libuv", "libuv", "libuv"),
    "sqlite3": ("SQLite", "libsqlite", "sqlite"),
    "libcrypto": ("OpenSSL", "openssl", "openssl"),
    "libzstd": ("zstd", "zstd", "zstd"),
    "jansson": ("Jansson", "jansson", "jansson"),
    "hiredis": ("hiredis", "libhiredis", "hiredis"),
    "msgpack-c": ("msgpack-c", "libmsgpack-c", "msgpack-c"),
}


class Machine:
    """A fake machine with a compiler and no libraries. Its sudo and package manager only log."""

    def __init__(self, place, manager):
        self.manager = manager
        self.log = write(place / "log", "")
        self.env = {"PATH": str(place / "bin"), "PKG_CONFIG_LIBDIR": str(place)}
        note = f'#!/bin/sh\necho "${{0##*/}} $*" >>{self.log}\n'
        write(place / "bin" / manager, note).chmod(0o755)
        write(place / "bin/sudo", note).chmod(0o755)
        for tool in TOOLS:
            (place / "bin" / tool).symlink_to(shutil.which(tool))

    def run(self, *command, **env):
        options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, cwd=ROOT, env=self.env | env, **options)

    def assert_only_told(self, done):
        assert done.returncode != 0 and self.log.read_text() == ""
        assert f"sudo {self.manager} install {PACKAGES[self.manager]}\n" in done.stderr
        assert ("EPEL" in done.stderr) == (self.manager == "dnf")

    def assert_installed(self):
        wanted = rf"{self.manager} install (-\S+ )+{PACKAGES[self.manager]}\b"
        assert re.search(wanted, self.log.read_text())


@pytest.fixture(params=PACKAGES)
def machine(request, tmp_path):
    return Machine(tmp_path, request.param)


def test_bootstrap_installs_what_is_missing(machine):
    assert machine.run(BOOTSTRAP, "build").returncode == 0
    machine.assert_installed()


def test_bootstrap_lists_what_it_may_not_install(machine):
    machine.assert_only_told(machine.run(BOOTSTRAP, "build", BOOTSTRAP_INSTALL="0"))


@pytest.mark.parametrize("goal", [[], ["install"]], ids=["make", "make install"])
def test_building_and_installing_install_no_package(machine, tmp_path, goal):
    places = [f"BUILD={tmp_path}/build", f"PREFIX={tmp_path}/prefix"]
    machine.assert_only_told(machine.run("make", *goal, *places))


@pytest.mark.parametrize("goal", ["demo", "test"])
def test_the_demo_and_the_tests_do_their_own_set_up(machine, tmp_path, goal):
    """Runs in a copy, since both goals go on to set up .deps, and fail there without mkdir."""
    shutil.copytree(ROOT / "deploy", tmp_path / "tree/deploy")
    shutil.copy(ROOT / "Makefile", tmp_path / "tree")
    machine.run("make", "-C", tmp_path / "tree", goal)
    machine.assert_installed()


def minimum_versions():
    text = (ROOT / "cmake/Dependencies.cmake").read_text()
    found = re.findall(r"^require_library\(\w+ ([\d.]+) ([\w-]+)", text, re.MULTILINE)
    return {module: version for version, module in found}


@pytest.mark.parametrize(
    ("version", "words"),
    [
        ("1.39.0", "needs libuv 1.40 or later, and pkg-config finds 1.39.0"),
        (None, "pkg-config does not find libuv"),
    ],
)
def test_cmake_names_a_library_that_will_not_do(tmp_path, version, words):
    if version:
        write(tmp_path / "libuv.pc", f"Name: libuv\nDescription: old\nVersion: {version}\n")
    env = os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode != 0 and words in " ".join(done.stderr.split())


def test_the_docs_and_the_recipes_state_what_cmake_requires():
    docs = (ROOT / "docs/reference/install.md").read_text()
    conda = (ROOT / "deploy/conda/recipe.yaml").read_text()
    spack = {
        call.args[0].value
        for call in ast.walk(ast.parse(SPACK_RECIPE.read_text()))
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "depends_on"
    }
    minimums = minimum_versions()
    assert minimums.keys() == NAMES.keys()
    for module, version in minimums.items():
        in_docs, in_conda, in_spack = NAMES[module]
        assert f"| {in_docs} | {version} |" in docs
        assert re.search(rf"- {in_conda} >={version}[,\n]", conda)
        assert f"{in_spack}@{version}:" in spack
    release = re.search(r"project\(warmjit VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert f'version: "{release[1]}"' in conda
