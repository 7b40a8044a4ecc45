"""Tests how warmjit's Triton cache manager is chosen, and how processes wait for one compile.

test_triton_inputs.py tests which changes hit and which miss.
"""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import PROGRAMS, Gate, until, write
from shim import plainly, shimmed
from triton_driver import NEWEST, variables_for
from wire import PATIENCE

pytestmark = pytest.mark.slow

PROGRAM = (sys.executable, PROGRAMS / "triton_kernels.py")
MANAGER = "from triton.runtime import cache; print(type(cache.get_cache_manager('ab')).__name__)"


@pytest.fixture
def anew(tmp_path):
    """Gives a function that returns the variables for a process with a new, empty Triton cache."""
    numbers = itertools.count()
    quiet = variables_for(NEWEST)
    return lambda **more: quiet | {"TRITON_CACHE_DIR": f"{tmp_path}/own{next(numbers)}"} | more


@pytest.fixture(scope="module")
def known():
    return {}


@pytest.fixture
def digest(warmjit, anew, known):
    """The digest of the kernel with block size 128, as Triton compiles it without warmjit."""
    if not known:
        known["digest"] = plainly(warmjit, *PROGRAM, "128", env=anew())
    return known["digest"]


@pytest.fixture
def gate():
    with tempfile.TemporaryDirectory() as short:
        instance = Gate(Path(short, "gate"))
        instance.path = f"{short}/gate"
        yield instance
        instance.open()


@pytest.fixture
def start(warmjit, anew, gate):
    started = []

    def start_rank(instance=warmjit):
        options = {"env": anew(GATE=gate.path), "stdin": subprocess.PIPE, "text": True}
        started.append(instance.spawn("run", *PROGRAM, "128", **options))
        return started[-1]

    yield start_rank
    for rank in started:
        rank.kill()
        rank.wait()


def counts(warmjit):
    stats = warmjit.stats()
    return {name: stats[name] for name in ("requests", "hits", "joined", "compiles") if stats[name]}


def await_waiters(warmjit, count):
    until(lambda: warmjit.status()["pending"] == count)


def test_a_kernel_is_compiled_once_and_is_tritons_own(warmjit, anew, digest):
    first, counted = shimmed(warmjit, *PROGRAM, "128", "256", env=anew())
    assert first.stdout.startswith(digest) and +counted == {"compiles": 2}
    warmjit.stop()
    second, counted = shimmed(warmjit, *PROGRAM, "128", "256", env=anew())
    assert second.stdout == first.stdout and +counted == {"hits": 2}
    assert counts(warmjit) == {"requests": 4, "hits": 2, "compiles": 2}
    assert warmjit.stats()["saved_ns"] > 0
    assert warmjit.reason().startswith("new: what is cached under this name has other code")


def test_a_hit_saves_nothing_if_tritons_directory_has_the_kernel(warmjit, anew):
    env = anew()
    shimmed(warmjit, *PROGRAM, "128", env=env)
    second, counted = shimmed(warmjit, *PROGRAM, "128", env=env)
    assert +counted == {"hits": 1} and "0.00 compile seconds saved" in second.stderr
    stats = warmjit.stats()
    assert (stats["saved_ns"], stats["framework_hits"]) == (0, 1)


def test_ranks_wait_for_one_compile(warmjit, start, gate, digest):
    ranks = [start() for _ in range(3)]
    held = gate.next()
    await_waiters(warmjit, 3)
    held.release()
    assert [rank.communicate()[0] for rank in ranks] == [digest] * 3
    assert counts(warmjit) == {"requests": 3, "joined": 2, "compiles": 1}


def test_nodes_wait_for_one_compile(node, start, gate, digest, tmp_path):
    one, two = (node(REMOTE=f"file://{tmp_path}/shared") for _ in range(2))
    first, held = start(one), gate.next()
    second = start(two)
    until(lambda: two.stats()["remote_waits"])
    held.release()
    assert first.communicate()[0] == second.communicate()[0] == digest
    assert (one.stats()["compiles"], two.stats()["compiles"]) == (1, 0)


@pytest.mark.parametrize("end", ["fails", "is killed", "takes too long", "loses its daemon"])
def test_those_who_wait_are_freed_when_the_compile(warmjit, start, gate, digest, end):
    if end == "takes too long":
        warmjit.set(JOB_TIMEOUT="1s")
    first, held = start(), gate.next()
    second = start()
    if end != "takes too long":
        await_waiters(warmjit, 2)
    if end == "fails":
        held.release(b"f")
    elif end == "is killed":
        first.kill()
    elif end == "loses its daemon":
        os.kill(warmjit.status()["pid"], signal.SIGKILL)
    gate.next().release()
    assert second.communicate()[0] == digest
    assert end == "is killed" or first.poll() is None
    assert warmjit.stats()["entries"] == 1


@pytest.mark.parametrize("end", ["ends", "is killed"])
def test_a_daemon_that_is_stopping_takes_the_kernel_it_waits_for(warmjit, start, gate, digest, end):
    first, held = start(), gate.next()
    second = start()
    await_waiters(warmjit, 2)
    os.kill(warmjit.status()["pid"], signal.SIGTERM)
    until(lambda: warmjit.status()["stopping"])
    if end == "is killed":
        first.kill()
        held = gate.next()
    held.release()
    assert second.communicate(timeout=PATIENCE) == (digest, "")
    warmjit.stop()
    assert counts(warmjit)["compiles"] == 1 and warmjit.stats()["errors"] == 0
    assert warmjit.stats()["entries"] == 1


def test_a_wait_can_be_interrupted(warmjit, start, gate):
    start()
    held = gate.next()
    second = start()
    await_waiters(warmjit, 2)
    second.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in second.communicate()[1]
    held.release()


def test_recordings_bundles_and_reports_carry_its_kernels(warmjit, node, anew, digest, tmp_path):
    own = anew()
    # Kernel 256 is now in Triton's own cache, which warmjit does not use.
    plainly(warmjit, *PROGRAM, "256", env=own)
    warmjit.run("run", *PROGRAM, "128", env=anew())  # kernel 128 will be a hit
    job = ("run", "--record", "rec", "--report", "report", *PROGRAM, "128", "256", "512")
    expected = warmjit.run(*job, env=own).stdout
    report = warmjit.json("report", "report")
    assert (report["requests"], report["hits"], report["compiles"]) == (3, 1, 2)
    assert {each["name"] for each in report["kernels"]} == {"scale"}

    node().run("export", "all.wjb", "--for", "rec")
    other = node(BUNDLES=tmp_path / "all.wjb")
    done, counted = shimmed(other, *PROGRAM, "128", "256", "512", env=anew())
    assert done.stdout == expected and +counted == {"hits": 3}


def test_with_no_daemon_triton_works_as_before(warmjit, anew, digest, tmp_path):
    env = anew(WARMJIT_BINDIR=str(tmp_path), WARMJIT_STRICT="0")
    done = warmjit.run("run", *PROGRAM, "128", env=env)
    assert done.stdout == digest and "compiling without the daemon" in done.stderr


def test_a_compile_leaves_no_thread_and_prints_nothing(warmjit, anew, digest):
    """A thread that held Triton's objects at exit would make nanobind report them as leaks."""
    script = (
        "import runpy, sys, threading; threading.Thread.start = lambda _: sys.exit('a thread')\n"
    )
    script += "sys.argv.pop(0); runpy.run_path(sys.argv[0])"
    done = warmjit.run("run", sys.executable, "-c", script, PROGRAM[1], "128", env=anew())
    assert (done.stdout, done.stderr) == (digest, "")
    assert counts(warmjit) == {"requests": 1, "compiles": 1}


@pytest.mark.parametrize(
    ("options", "script", "manager"),
    [
        ((), "$PYTHON -c", "SharedManager"),
        ((), "PYTHONPATH=$TRITON $PYTHON -c", "SharedManager"),
        ((), "LD_PRELOAD= $PYTHON -c", "FileCacheManager"),
        ((), "cd $TRITON; $PYTHON -W ignore -Ec", "FileCacheManager"),
        ((), "TRITON_CACHE_MANAGER=mine:Mine PYTHONPATH=$TRITON:. $PYTHON -c", "Mine"),
        (("--keep-caches",), "$PYTHON -c", "FileCacheManager"),
        ((), "LD_PRELOAD= PYTHONPATH=$TRITON $PYTHON -c", "FileCacheManager"),
        ((), "WARMJIT_SKIP=nvcc,triton $PYTHON -c", "FileCacheManager"),
        ((), "WARMJIT_STRICT=0 WARMJIT_BINDIR=/nowhere $PYTHON -c", "FileCacheManager"),
        ((), "WARMJIT_STRICT=0 $PYTHON -c", "SharedManager"),
    ],
)
def test_the_manager_is_chosen_only_where_it_works(warmjit, anew, options, script, manager):
    mine = "from triton.runtime.cache import FileCacheManager as F\nclass Mine(F): pass\n"
    write(warmjit.directory / "mine.py", mine)
    env = anew(PYTHON=sys.executable, TRITON=str(NEWEST))
    done = warmjit.run("run", *options, "sh", "-c", f'{script} "$0"', MANAGER, env=env)
    assert done.stdout.strip() == manager


def test_the_variables_that_an_earlier_release_printed_still_work(warmjit, anew):
    """They may have been pasted into a kernel.json."""
    printed = warmjit.json("env", env=anew())
    earlier = {name: printed[name] for name in ("LD_PRELOAD", "PYTHONPATH")}
    earlier["TRITON_CACHE_MANAGER"] = "warmjit_triton:CacheManager"
    assert plainly(warmjit, sys.executable, "-c", MANAGER, env=anew(**earlier)) == "SharedManager\n"


@pytest.mark.parametrize(
    "change",
    ["F.get_group = lambda self, name, more=0: None", "triton.__version__ = '4.0.0'"],
    ids=["interface", "release"],
)
def test_an_unknown_triton_keeps_its_own_manager(warmjit, anew, change):
    other = f"import triton\nfrom triton.runtime.cache import FileCacheManager as F\n{change}\n"
    done = warmjit.run("run", sys.executable, "-c", other + MANAGER, env=anew())
    assert done.stdout.strip() == "FileCacheManager"
