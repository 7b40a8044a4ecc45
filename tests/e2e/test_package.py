"""The wheel, built from a git URL, in a fresh environment outside the checkout."""

import subprocess
import sys

import pytest
from harness import PROGRAMS, ROOT, kernel, write

pytestmark = pytest.mark.first_use


def repository_of_tree(place):
    """A repository whose one commit is the working tree, so that uncommitted work is tested too."""
    subprocess.run(["git", "init", "--quiet", "--bare", place], check=True)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    git = ["git", *identity, "-c", "commit.gpgsign=false", "--git-dir", place, "--work-tree", "."]
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, "commit", "--quiet", "--message", "tree"], cwd=ROOT, check=True)
    return place


@pytest.fixture(scope="module")
def environment(tmp_path_factory, installed, linker, sanitizers):
    if sanitizers:
        pytest.skip("the wheel is the same whichever build is under test")
    place = tmp_path_factory.mktemp("package")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    url = f"git+{repository_of_tree(place / 'origin').as_uri()}"
    subprocess.run([*pip, "wheel", url, "--no-deps", "--wheel-dir", place], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", place / "venv"], check=True)
    target = ["--python", place / "venv/bin/python"]
    subprocess.run([*pip, *target, "install", "--no-index", *place.glob("*.whl")], check=True)
    # Where NVIDIA's wheels would put them.
    (packages,) = place.glob("venv/lib/python*/site-packages")
    (packages / "nvidia/cu13/lib").mkdir(parents=True)
    for library in (installed.path, installed.builtins, linker):
        (packages / "nvidia/cu13/lib" / library.name).symlink_to(library)
    return place / "venv"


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
    run = subprocess.run(
        command, cwd=packaged.directory, env=packaged.env, capture_output=True, text=True
    )
    assert run.stdout == "all well\n", run.stderr
    assert all(bytes(environment) in worker["library"] for worker in packaged.status()["workers"])


def test_the_command_and_the_shim(packaged, environment, installed, tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)
    assert packaged.json("compile", "k.cu", "--arch", "sm_80")["cache"] == "miss"
    calls = (PROGRAMS / "calls.py", "nvrtc", installed.path, installed.builtins)
    packaged.run("run", "--", environment / "bin/python", *calls)
    assert packaged.stats()["compiles"] > 10
    ignored = ("grep", "SigIgn", "/proc/self/status")  # none of Python's own, on the way through
    assert packaged.run("run", *ignored).stdout == subprocess.check_output(ignored, text=True)


def test_it_needs_no_library_but_libc(environment):
    (package,) = environment.glob("lib/python*/site-packages/warmjit")
    assert (package / "py.typed").exists()
    files = [*package.glob("bin/*"), *package.glob("lib/*.so*")]
    listing = subprocess.run(["readelf", "-d", *files], capture_output=True, text=True).stdout
    needed = {
        line.split("[")[1].split(".so")[0] for line in listing.splitlines() if "NEEDED" in line
    }
    assert len(files) >= 5 and {name for name in needed if not name.startswith("ld-")} <= {
        "libc",
        "libm",
    }
