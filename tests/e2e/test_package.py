"""Tests a wheel that is installed in a fresh environment outside the checkout.

The variable WHEEL names the wheel. Without WHEEL, pip builds the wheel from a git URL.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, kernel, run, write

pytestmark = pytest.mark.first_use
PIP = [sys.executable, "-m", "pip", "--quiet"]


def repository_of_tree(place):
    """Creates a repository whose only commit is the working tree, with its uncommitted work."""
    subprocess.run(["git", "init", "--quiet", "--bare", place], check=True)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    git = ["git", *identity, "-c", "commit.gpgsign=false", "--git-dir", place, "--work-tree", "."]
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "--quiet", "--message", "tree"], cwd=ROOT, check=True)
    return place


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, sanitizers):
    if sanitizers:
        pytest.skip("not applicable: the wheel is the same whichever build is under test")
    if "WHEEL" in os.environ:
        return Path(os.environ["WHEEL"])
    place = tmp_path_factory.mktemp("wheel")
    url = f"git+{repository_of_tree(place / 'origin').as_uri()}"
    subprocess.run([*PIP, "wheel", url, "--no-deps", "--wheel-dir", place], check=True)
    (built,) = place.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def environment(tmp_path_factory, wheel, installed, linker):
    place = tmp_path_factory.mktemp("package")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", place / "venv"], check=True)
    target = ["--python", place / "venv/bin/python"]
    subprocess.run([*PIP, *target, "install", "--no-index", wheel], check=True)
    # Put the libraries where NVIDIA's wheels would install them.
    (packages,) = place.glob("venv/lib/python*/site-packages")
    (packages / "nvidia/cu13/lib").mkdir(parents=True)
    for library in (installed.path, installed.builtins, linker):
        (packages / "nvidia/cu13/lib" / library.name).symlink_to(library)
    return place / "venv"


@pytest.fixture(scope="module")
def package(environment):
    (found,) = environment.glob("lib/python*/site-packages/warmjit")
    return found


@pytest.fixture
def packaged(warmjit, environment):
    warmjit.env = {
        "WARMJIT_DIR": str(warmjit.cache),
        "WARMJIT_STRICT": "1",
        "PATH": "/usr/bin:/bin",
    }
    warmjit.program = environment / "bin/warmjit"
    return warmjit


def test_the_module(packaged, environment):
    command = [environment / "bin/python", "-W", "error", PROGRAMS / "use_package.py"]
    done = subprocess.run(
        command, cwd=packaged.directory, env=packaged.env, capture_output=True, text=True
    )
    assert done.stdout == "all well\n", done.stderr
    assert all(bytes(environment) in worker["library"] for worker in packaged.status()["workers"])


def test_the_command_and_the_shim(packaged, environment, installed, tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)
    assert packaged.json("compile", "k.cu", "--arch", "sm_80")["cache"] == "miss"
    calls = (PROGRAMS / "calls.py", "nvrtc", installed.path, installed.builtins)
    packaged.run("run", "--", environment / "bin/python", *calls)
    assert packaged.stats()["compiles"] > 10
    # The signals that the Python entry point ignores must not stay ignored in the program.
    ignored = ("grep", "SigIgn", "/proc/self/status")
    assert packaged.run("run", *ignored).stdout == subprocess.check_output(ignored, text=True)


def binaries(package):
    """Returns the package's programs and libraries, and the libraries that auditwheel has added."""
    own = [*package.glob("bin/*"), *package.glob("lib/*.so*")]
    assert len(own) >= 5
    return [*own, *package.parent.glob("warmjit.libs/*")]


def needed_by(*files):
    return set(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", *files)))


def is_glibc(library):
    return re.match(r"ld-|lib(c|m|dl|rt|pthread)\.so", library)


def test_it_needs_no_library_but_libc(package):
    assert (package / "py.typed").exists()
    files = binaries(package)
    others = needed_by(*files) - {file.name for file in files}
    assert others and all(map(is_glibc, others)), others
    # libwarmjit and the shim are loaded into the user's program, so they may need only glibc.
    assert all(map(is_glibc, needed_by(*package.glob("lib/*.so*"))))


def test_its_tag_claims_no_older_glibc_than_it_needs(wheel, package):
    symbols = run("readelf", "--version-info", *binaries(package))
    needs = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", symbols)))
    for tag in wheel.stem.rpartition("-")[2].split("."):
        claim = re.match(r"manylinux_2_(\d+)_", tag)
        assert tag.startswith("linux_") or int(claim[1]) >= needs
