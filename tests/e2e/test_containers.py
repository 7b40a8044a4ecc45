"""Tests that each batch job or container has its own daemon, and that all share one cache."""

import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from containers import private_tmp, unshared, within
from harness import await_exit, kernel, needs_mounts, until, write
from shim import compile_one
from wire import Connection, socket_path

COMPILE = ("compile", "k.cu", "--arch", "compute_80")
# A container with its own process 1 cannot tell that it is not the host.
OWN_PIDS = ("--pid", "--fork", "--mount-proc")
CONTAINERS = {
    "mounts": unshared(),
    "mounts and pids": unshared("", *OWN_PIDS),
    "private tmp": private_tmp(),
    "private tmp and pids": private_tmp(*OWN_PIDS),
}


@pytest.fixture(autouse=True)
def source(tmp_path):
    write(tmp_path / "k.cu", kernel("N").source)


def job(warmjit, number):
    return within(warmjit, SLURM_JOB_ID=number)


def outcome_of(process):
    out, err = process.communicate()
    assert (process.returncode, err) == (0, b"")
    return json.loads(out)["cache"]


def files_of(socket):
    return sorted(Path(socket).parent.glob(Path(socket).stem + ".*"))


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    await_exit(pid)


@needs_mounts
@pytest.mark.parametrize("launcher", CONTAINERS.values(), ids=CONTAINERS)
def test_eight_containers_make_one_compile(warmjit, gate, launcher):
    warmjit.set(IDLE_TIMEOUT="3s", PATIENCE="60s")
    arguments = (*COMPILE, "--json", "-DN=1", "--", gate.option)
    ranks = [within(warmjit, launcher).spawn(*arguments) for _ in range(8)]
    held = gate.next()
    until(lambda: warmjit.stats()["node_waits"] == 7)
    gate.open()
    held.release()
    assert Counter(map(outcome_of, ranks)) == {"miss": 1, "joined": 7}
    for later in (within(warmjit, launcher), job(warmjit, 7), warmjit):
        assert outcome_of(later.spawn(*arguments)) == "hit"
    assert warmjit.stats()["compiles"] == 1


@needs_mounts
@pytest.mark.first_use
def test_many_daemons_can_make_the_cache_at_once(warmjit):
    jobs = [job(warmjit, n).spawn(*COMPILE, "--json", f"-DN={n % 4}") for n in range(12)]
    assert Counter(map(outcome_of, jobs))["miss"] == 4
    warmjit.run("stop", "--all")
    stats = warmjit.stats()
    assert (stats["requests"], stats["compiles"], stats["entries"]) == (12, 4, 4)
    assert "cache database" not in (warmjit.cache / "daemon.log").read_text()


@needs_mounts
@pytest.mark.parametrize("options", [(), OWN_PIDS], ids=["mounts", "mounts and pids"])
def test_containers_with_other_headers_at_one_path_get_their_own_code(warmjit, tmp_path, options):
    write(tmp_path / "k.cu", kernel("V", '#include "h.h"').source)
    values = range(7001, 7005)
    for value in values:
        os.utime(write(tmp_path / f"{value}.h", f"#define V {value}\n"), (1, 1))
    write(tmp_path / "h.h", "#define V 7000\n")
    for _ in range(2):
        launchers = [unshared(f"mount --bind {value}.h h.h", *options) for value in values]
        ranks = [within(warmjit, each).spawn(*COMPILE, "-o", "-") for each in launchers]
        assert "7000" in warmjit.run(*COMPILE, "-o", "-").stdout
        for value, rank in zip(values, ranks, strict=True):
            assert str(value).encode() in rank.communicate()[0]
    assert warmjit.stats()["compiles"] == 5


@needs_mounts
def test_a_containers_daemon_locks_no_one_out_and_ends_with_it(warmjit):
    script = '"$0" start; "$0" status --json; exec >&-; read -r line'
    command = ("unshare", "-m", "sh", "-c", script, warmjit.program)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=warmjit.env, **pipes) as container:
        inside = json.load(container.stdout)
        assert inside["container"] and inside["socket"] != socket_path(warmjit.cache)
        assert warmjit.json("status", status=3)["other_daemons"] == 1
        assert warmjit.json(*COMPILE, "-DN=1")["cache"] == "miss"
        assert warmjit.json("status")["socket"] == socket_path(warmjit.cache)
        warmjit.stop()
        assert "1 more for this cache" in warmjit.run("status", status=3).stdout
    await_exit(inside["pid"])
    assert not files_of(inside["socket"])


def test_each_job_has_one_daemon_and_stops_only_that(warmjit):
    daemons = [job(warmjit, 1), job(warmjit, 2), within(warmjit, PBS_JOBID="1.head"), warmjit]
    for each in daemons * 2:
        each.run("start")
    statuses = [each.json("status") for each in daemons]
    assert [status["job"] for status in statuses] == ["1", "2", "1.head", None]
    assert {status["other_daemons"] for status in statuses} == {3}
    daemons[0].stop()
    assert warmjit.json("status")["other_daemons"] == 2
    warmjit.run("stop", "--all")
    assert warmjit.json("status", status=3)["other_daemons"] == 0


def test_a_daemon_sees_what_another_has_stored_under_a_key_that_it_knows(warmjit, tmp_path):
    write(tmp_path / "k.cu", kernel("V", '#include "h.h"').source)
    for value, first, second in ((1, 1, 2), (2, 2, 1)):
        write(tmp_path / "h.h", f"#define V {value}\n")
        assert [job(warmjit, n).json(*COMPILE)["cache"] for n in (first, second)] == ["miss", "hit"]


@contextlib.contextmanager
def compiling(instance, gate, *values):
    """Holds a compile of each value at the gate, and yields the daemon's pid and the clients."""
    ranks = [instance.spawn(*COMPILE, f"-DN={n}", "--", gate.option) for n in values]
    held = [gate.next() for _ in values]
    gate.open()
    try:
        yield instance.json("status")["pid"], ranks
    finally:
        for each in held:
            each.connection.close()
        for rank in ranks:
            rank.kill()
            rank.communicate()


@pytest.mark.parametrize("remote", [False, True], ids=["alone", "with a shared directory"])
def test_a_suspended_job_is_waited_for_once(warmjit, gate, tmp_path, remote):
    warmjit.set(REMOTE_LEASE="2s", PATIENCE="10m", REMOTE=f"file://{tmp_path}/dir" * remote)
    other = job(warmjit, 2)
    assert other.json(*COMPILE, "-DN=0")["cache"] == "miss"
    with compiling(job(warmjit, 1), gate, 1, 2) as (pid, _):
        os.kill(pid, signal.SIGSTOP)
        try:
            assert other.json(*COMPILE, "-DN=0")["cache"] == "hit"
            for value in (1, 2):
                assert other.json(*COMPILE, f"-DN={value}", "--", gate.option)["cache"] == "miss"
            stats = other.json("stats")
        finally:
            os.kill(pid, signal.SIGCONT)
    assert stats["node_waits"] + stats["remote_waits"] <= 1


def test_a_job_that_is_compiling_keeps_its_lease(warmjit, gate):
    warmjit.set(REMOTE_LEASE="1s")
    first = job(warmjit, 1).spawn(*COMPILE, "--json", "-DN=1", "--", gate.option)
    held = gate.next()
    with warmjit.send(gate.kernel(2)) as clock:
        ticking = gate.next()
        second = job(warmjit, 2).spawn(*COMPILE, "--json", "-DN=1", "--", gate.option)
        until(lambda: warmjit.stats()["node_waits"])
        with warmjit.send(gate.kernel(2)) as later:
            # Five heartbeats take as long as two leases.
            assert [later.read()[0] for _ in range(5)] == ["alive"] * 5
        gate.open()
        ticking.release()
        clock.answer()
    held.release()
    assert (outcome_of(first), outcome_of(second)) == ("miss", "joined")


def test_a_job_that_is_suspended_with_the_database_locked_holds_up_no_one(warmjit):
    warmjit.run(*COMPILE, "-DN=0")
    warmjit.stats()
    with contextlib.closing(sqlite3.connect(warmjit.cache / "cache.db", timeout=60)) as suspended:
        suspended.execute("BEGIN IMMEDIATE")
        other = job(warmjit, 2)
        outcomes = [other.json(*COMPILE, f"-DN={n}")["cache"] for n in (0, 1, 1)]
        assert outcomes == ["hit", "miss", "hit"]
        assert other.json("status")["trouble"] == "database is locked"
    assert other.json(*COMPILE, "-DN=2")["cache"] == "miss"
    assert other.json("stats")["requests"] == 5 and other.json("status")["trouble"] is None


def test_what_a_killed_daemon_leaves_is_reclaimed(warmjit, gate, node):
    warmjit.set(REMOTE_LEASE="1h")
    killed, alive = job(warmjit, 1), job(warmjit, 2)
    alive.run(*COMPILE, "-DN=0")
    with compiling(killed, gate, 1, 2) as (pid, ranks):
        status = killed.json("status")
        assert len(files_of(status["socket"])) == 3 and list(warmjit.cache.glob("lease-*"))
        for rank in ranks:
            rank.kill()
            rank.wait()
        kill(status["workers"][0]["pid"])
        kill(pid)
    assert alive.json(*COMPILE, "-DN=1", "--", gate.option)["cache"] == "miss"
    assert alive.json("stats")["node_waits"] == 0

    node().run("start")  # a daemon of another cache
    until(lambda: not files_of(status["socket"]))
    warmjit.run("start")
    until(lambda: not list(warmjit.cache.glob("lease-*")))
    assert len(files_of(alive.json("status")["socket"])) == 3


def test_a_client_that_knows_only_the_hosts_socket_is_served_in_a_job(warmjit):
    inside = job(warmjit, 1)
    subprocess.run([warmjit.program.with_name("warmjitd"), "--detach"], env=inside.env, check=True)
    with Connection(socket_path(warmjit.cache)) as connection:
        assert connection.ask("status")["pid"] == inside.json("status")["pid"]
    warmjit.run("start")
    assert warmjit.json("status")["job"] is None


@pytest.fixture
def bundle(warmjit, tmp_path):
    """Exports k.cu with -DN=1, compiled by the command and by an unmodified program, as a bundle.

    Returns the variables with which to use the bundle.
    """
    warmjit.run(*COMPILE, "-DN=1")
    warmjit.run("run", "--", *compile_one(warmjit.library, "-DN=1"), env=warmjit.shim_env)
    warmjit.run("export", "app.wjb")
    warmjit.run("clear")
    return {"WARMJIT_BUNDLES": str(tmp_path / "app.wjb"), "WARMJIT_STRICT": "0"}


@needs_mounts
def test_a_bundle_serves_where_nothing_can_be_written(warmjit, bundle):
    script = """for mount in $(findmnt -rno TARGET -t noproc | sort -u); do
            mount -o remount,bind,ro "$mount" 2>/dev/null || true
        done
        ! touch probe /tmp/warmjit-probe 2>/dev/null"""
    sealed = within(warmjit, unshared(script), **bundle)
    done = sealed.run(*COMPILE, "-DN=1", "--json")
    assert (json.loads(done.stdout)["cache"], done.stderr) == ("hit", "")
    done = sealed.run(*COMPILE, "-DN=2", "--json")
    assert json.loads(done.stdout)["cache"] == "bypass" and "Read-only" in done.stderr
    assert (
        "Read-only" in sealed.run(*COMPILE, "-DN=2", env={"WARMJIT_STRICT": "1"}, status=3).stderr
    )


def test_a_bundle_serves_an_unmodified_program_that_can_have_no_daemon(warmjit, bundle):
    env = bundle | warmjit.shim_env | {"WARMJIT_DIR": "/dev/null/cache"}
    done = warmjit.run("run", "--summary", "--", *compile_one(warmjit.library, "-DN=1"), env=env)
    assert done.stdout == "0\n" and "1 hits, 0 joins, 0 compiles, 0 bypasses" in done.stderr


def test_a_bundle_serves_while_the_daemon_is_hung(warmjit, bundle):
    with warmjit.frozen():
        env = bundle | {"WARMJIT_PATIENCE": "2s"}
        assert warmjit.json(*COMPILE, "-DN=1", env=env)["cache"] == "hit"


def test_the_daemon_of_a_bundle_checks_headers_and_ends_with_its_client(warmjit, tmp_path):
    write(tmp_path / "k.cu", kernel("V", '#include "h.h"').source)
    write(tmp_path / "h.h", "#define V 7001\n")
    warmjit.run(*COMPILE)
    warmjit.run("export", "app.wjb")
    write(tmp_path / "h.h", "#define V 7002\n")
    env = {"WARMJIT_BUNDLES": "app.wjb", "WARMJIT_DIR": "/dev/null/cache", "WARMJIT_STRICT": "0"}
    # This script becomes a subreaper, and so waits until every descendant of the command has
    # exited.
    reaper = """import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)
subprocess.run(sys.argv[1:])
try:
    while True: os.wait()
except ChildProcessError: pass"""
    watched = within(warmjit, (sys.executable, "-c", reaper), **env)
    assert "7002" in watched.run(*COMPILE, "-o", "-").stdout
