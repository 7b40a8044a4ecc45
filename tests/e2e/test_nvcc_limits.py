"""nvcc is a tree of processes, and the limits hold for the whole tree."""

import os
import signal
import tempfile
from pathlib import Path

import pytest
from containers import start_with_mount
from harness import Gate, await_exit, cc, kernel, needs_mounts, until, write
from nvcc import NVCC
from processes import Process

pytestmark = pytest.mark.slow

GIB = 1 << 30


@pytest.fixture(scope="module")
def host_compiler(tmp_path_factory):
    return cc("host_compiler.c", tmp_path_factory.mktemp("host") / "g++")


@pytest.fixture
def gate(warmjit):
    warmjit.set(JOBS=4)
    with tempfile.TemporaryDirectory() as short:
        instance = Gate(Path(short, "gate"))
        yield instance
        instance.open()


@pytest.fixture
def start(warmjit, gate, host_compiler, tmp_path):
    write(tmp_path / "k.cu", kernel("N").source)
    started = []

    def start_one(number, *options):
        line = ("-ptx", "k.cu", f"-DN={number}", "-o", f"{number}.ptx", "-ccbin", host_compiler)
        started.append(warmjit.spawn(NVCC, *line, gate.option, *options))
        return started[-1]

    yield start_one
    gate.open()
    for client in started:
        client.kill()
        client.communicate()


def finish(client, tmp_path, number):
    assert client.communicate()[1] == b"" and client.returncode == 0
    assert str(number) in (tmp_path / f"{number}.ptx").read_text()


def ancestors_of(pid, daemon):
    """Returns the process and its ancestors, up to the worker's parent process."""
    line = [Process(pid)]
    while (parent := line[-1].number("PPid")) != daemon:
        line.append(Process(parent))
    return line


@pytest.mark.parametrize(
    ("setting", "option", "words"),
    [
        ({"JOB_TIMEOUT": "1s"}, "-DX", "ran past WARMJIT_JOB_TIMEOUT"),
        ({"JOB_MEMORY": "200M"}, "-DEAT=300", "needed more than WARMJIT_JOB_MEMORY"),
    ],
)
def test_a_limit_ends_a_grandchild(warmjit, gate, start, tmp_path, setting, option, words):
    warmjit.set(**setting)
    client = start(7001, option)
    until(lambda: warmjit.stats()["errors"])
    assert words in warmjit.reason()
    for _ in range(2):  # the daemon's compile may have died before the gate
        held = gate.next()
        if b"libwarmjit-shim" in environment_of(held.pid):
            break
        await_exit(held.pid)
    held.release()
    finish(client, tmp_path, 7001)


def environment_of(pid):
    """The result is empty if the process has died."""
    try:
        return Path(f"/proc/{pid}/environ").read_bytes()
    except (FileNotFoundError, ProcessLookupError):
        return b""


@pytest.mark.parametrize("victim", ["job", "warm parent", "daemon"])
def test_no_step_outlives_a_kill(warmjit, gate, start, tmp_path, victim):
    client = start(7001)
    held = gate.next()
    daemon = warmjit.status()["pid"]
    *steps, job, parent = ancestors_of(held.pid, daemon)
    gate.open()
    os.kill({"job": job.pid, "warm parent": parent.pid, "daemon": daemon}[victim], signal.SIGKILL)
    assert len(steps) >= 2 and all(step.has_exited(within=60) for step in steps)
    finish(client, tmp_path, 7001)


def test_a_step_that_is_killed_leaves_no_failure_behind(warmjit, gate, start, tmp_path):
    client = start(7001)
    held = gate.next()
    os.kill(held.pid, signal.SIGKILL)
    gate.next().release()
    finish(client, tmp_path, 7001)
    assert (warmjit.stats()["compiles"], warmjit.stats()["failed_compiles"]) == (1, 0)


@pytest.fixture
def use_memory(warmjit, gate, tmp_path):
    """Returns a function that sets the memory in use in a cgroup of 10 GiB."""

    def use(amount):
        for name in ("memory.current", "memory/memory.usage_in_bytes"):
            write(tmp_path / "next", f"{int(amount)}\n").rename(tmp_path / "cgroup" / name)

    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        write(tmp_path / "cgroup" / name, f"{10 * GIB}\n")
    use(0)
    start_with_mount(warmjit, tmp_path / "cgroup", "/sys/fs/cgroup")
    inside = ("nsenter", "-m", "-t", str(warmjit.status()["pid"]))
    warmjit.launcher = (*inside, "env", "-C", warmjit.directory)
    return use


def counts(warmjit):
    status = warmjit.status()
    return status["compiling"], status["queued"]


@needs_mounts
def test_compiles_that_would_not_fit_wait(warmjit, gate, start, use_memory, tmp_path):
    use_memory(6.5 * GIB)  # room for two, beside the tenth that is kept free
    clients = {number: start(number) for number in (7001, 7002, 7003)}
    held = [gate.next(), gate.next()]
    until(lambda: counts(warmjit) == (2, 1))
    use_memory(0)
    held.append(gate.next())
    for each in held:
        each.release()
    for number, client in clients.items():
        finish(client, tmp_path, number)


@needs_mounts
def test_the_youngest_makes_way_when_memory_runs_short(warmjit, gate, start, use_memory, tmp_path):
    first, older = start(7001), gate.next()
    second, younger = start(7002), gate.next()
    use_memory(9.9 * GIB)
    await_exit(younger.pid)
    until(lambda: counts(warmjit) == (1, 1))
    older.release()
    finish(first, tmp_path, 7001)
    gate.next().release()
    finish(second, tmp_path, 7002)
    assert (warmjit.stats()["compiles"], warmjit.stats()["errors"]) == (2, 0)


@needs_mounts
def test_no_snapshot_is_left_while_memory_is_short(warmjit, use_memory, tmp_path):
    for value, (used, builds) in enumerate([(8.99 * GIB, 0), (0, 1)]):
        use_memory(used)
        warmjit.run(NVCC, "-ptx", write(tmp_path / "k.cu", kernel(value).source))
        assert warmjit.stats()["snapshot_builds"] == builds
