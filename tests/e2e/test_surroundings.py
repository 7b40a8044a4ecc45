"""Tests that the daemon does no harm whatever its starter's user, job, parent, limits and priority.

It must also do little harm when it hangs.
"""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from containers import copy_programs, unshared, within
from harness import PROGRAMS, await_exit, kernel, needs_mounts, needs_root, until, write
from wire import PATIENCE, socket_path

COMPILE = ("compile", "k.cu", "--arch", "compute_80")
SUBREAPER = (sys.executable, PROGRAMS / "subreaper.py")
# Like most users, a process under this launcher may not raise its priority.
UNPRIVILEGED = ("prlimit", "--nice=0")
if os.geteuid() == 0:
    UNPRIVILEGED += ("setpriv", "--bounding-set=-sys_nice")
SLOW = {"nice 19": ("nice", "-n", "40"), "SCHED_IDLE": ("chrt", "--idle", "0")}
needs_priority = pytest.mark.skipif(
    os.getpriority(os.PRIO_PROCESS, 0) == 19, reason="the tests have the lowest priority already"
)


@pytest.fixture(autouse=True)
def source(tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)


@pytest.fixture
def shared_tmp(warmjit, build):
    """Yields a directory that stands in for /tmp, and holds the programs."""
    with tempfile.TemporaryDirectory() as name:
        tmp = Path(name)
        tmp.chmod(0o1777)
        copy_programs(warmjit, build, tmp)
        yield tmp


@needs_root
@needs_mounts
@pytest.mark.parametrize(
    ("disguise", "names"),
    [
        ("unshare -r", ["4321", "4322"]),
        ("unshare -r unshare -r", ["0.1", "0.2"]),
        ("unshare --map-user=65534 --map-group=65534", ["4321", "4322"]),
        ("unshare -U", ["65534", "65534.1"]),
        ("unshare -r fakeroot", ["4321", "4322"]),
    ],
)
def test_users_who_appear_as_one_user_each_get_a_cache(warmjit, shared_tmp, disguise, names):
    if "fakeroot" in disguise and (warmjit.shim_env or not shutil.which("fakeroot")):
        pytest.skip("fakeroot is missing, or cannot be preloaded beside the sanitizers")
    # Both users have one HOME, in which the first user has a cache that others can read.
    home_cache = shared_tmp / ".cache/warmjit"
    home_cache.mkdir(parents=True)
    os.chown(home_cache, 4321, 4321)
    script = "cd /tmp; trap 'bin/warmjit stop' EXIT; bin/warmjit start; bin/warmjit status --json"
    env = {"PATH": os.environ["PATH"], "HOME": "/tmp"}
    caches = ["/tmp/.cache/warmjit", f"/tmp/warmjit-{names[1]}/cache"]
    for user, name, cache in [*zip((4321, 4322), names, caches, strict=True)] * 2:
        become = ("setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups")
        launcher = (*unshared(f"mount --bind {shared_tmp} /tmp"), *become, *disguise.split())
        said = subprocess.check_output([*launcher, "sh", "-ec", script], env=env, cwd="/")
        status = json.loads(said)
        assert status["directory"] == cache
        assert status["socket"].startswith(f"/tmp/warmjit-{name}/")
        runtime = (shared_tmp / f"warmjit-{name}").stat()
        assert (runtime.st_uid, runtime.st_mode & 0o777) == (user, 0o700)
    assert not (shared_tmp / "warmjit-0").exists()


def test_a_flux_allocation_has_one_daemon(warmjit):
    def socket_under(**variables):
        return within(warmjit, **variables).json("status", status=3)["socket"]

    system, broker = "local:///run/flux/local", "local:///tmp/flux-aB3/local-0"
    allocations = [
        {"FLUX_ENCLOSING_ID": "f1", "FLUX_URI": broker},
        {"FLUX_ENCLOSING_ID": "f2"},
        {"FLUX_URI": broker},  # as after `srun flux start`
    ]
    sockets = [socket_under(**allocation) for allocation in allocations]
    for allocation, expected in zip(allocations, sockets, strict=True):
        assert {socket_under(**allocation, FLUX_JOB_ID=run) for run in ("f8", "f9")} == {expected}
    sockets += [socket_under(FLUX_URI=system, FLUX_JOB_ID=job) for job in ("f8", "f9")]
    assert socket_under(FLUX_URI=system) == socket_path(warmjit.cache)
    assert len({*sockets, socket_path(warmjit.cache)}) == 6


@pytest.mark.parametrize("manner", ["wait", "signal"])
def test_a_parent_that_waits_for_orphans_ends(warmjit, manner):
    assert within(warmjit, (*SUBREAPER, manner)).json(*COMPILE)["cache"] == "miss"
    assert "its parent process is waiting" in (warmjit.cache / "daemon.log").read_text()
    assert warmjit.json(*COMPILE)["cache"] == "hit"


def await_ticks(warmjit, count=2):
    """Returns once the daemon has done its regular upkeep `count` times, and is still serving."""
    path = warmjit.json("status")["socket"]
    for _ in range(count):
        os.utime(path, (1, 1))
        until(lambda: os.stat(path).st_mtime != 1)
    assert not warmjit.json("status")["stopping"]


def test_a_subreaper_with_another_child_keeps_its_daemon(warmjit):
    script = '"$0" start; echo; read -r line'
    command = (*SUBREAPER, "wait", "sh", "-c", script, warmjit.program)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=warmjit.env, **pipes) as subreaper:
        subreaper.stdout.readline()
        await_ticks(warmjit)
        subreaper.communicate(b"\n", timeout=PATIENCE)
    assert subreaper.returncode == 0


def test_a_hung_daemon_costs_one_wait_and_is_used_again_when_it_recovers(warmjit):
    warmjit.set(STRICT=0)
    pid = warmjit.status()["pid"]
    path = socket_path(warmjit.cache)
    with warmjit.frozen():
        done = warmjit.run(*COMPILE, "--json", env={"WARMJIT_PATIENCE": "1s"})
        assert '"bypass"' in done.stdout and os.stat(path).st_mtime == 1
        # As if that process had waited for an hour. A second such wait would fail this test.
        os.utime(path, (3600, 3600))
        patient = {"WARMJIT_PATIENCE": "1h"}
        done = warmjit.run(*COMPILE, "--json", env=patient)
        assert '"bypass"' in done.stdout and "has not answered" in done.stderr
        assert "has not answered" in warmjit.run("stats", env=patient, status=3).stderr
    until(lambda: os.stat(path).st_mtime != 3600)
    assert warmjit.json(*COMPILE)["cache"] == "miss" and warmjit.status()["pid"] == pid


def test_a_hung_daemon_that_is_killed_is_replaced_at_once(warmjit):
    warmjit.set(STRICT=0)
    pid = warmjit.status()["pid"]
    os.kill(pid, signal.SIGSTOP)
    os.utime(socket_path(warmjit.cache), (3600, 3600))
    os.kill(pid, signal.SIGKILL)
    await_exit(pid)
    assert warmjit.json(*COMPILE)["cache"] == "miss"


@pytest.mark.parametrize("limit", [12, 63])
def test_with_too_few_descriptors_no_daemon_starts_and_the_kernel_arrives(warmjit, limit):
    starved = within(warmjit, ("prlimit", f"--nofile={limit}"), WARMJIT_STRICT=0)
    done = starved.run(*COMPILE, "--json")
    assert json.loads(done.stdout)["ok"] and f"limit on open files is {limit}" in done.stderr
    assert not warmjit.json("status", status=3)["running"]


def test_a_daemon_whose_descriptors_are_taken_away_makes_way(warmjit):
    pid = warmjit.status()["pid"]
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (8, 8))
    await_exit(pid)
    assert "limit on open files is 8" in (warmjit.cache / "daemon.log").read_text()
    assert warmjit.json(*COMPILE)["cache"] == "miss"


def test_the_daemon_sheds_idle_io_priority(warmjit):
    within(warmjit, (*UNPRIVILEGED, "ionice", "-c", "idle")).run("start")
    said = subprocess.check_output(["ionice", "-p", str(warmjit.status()["pid"])], text=True)
    assert "idle" not in said


@needs_priority
@pytest.mark.parametrize("handicap", SLOW)
def test_a_slow_daemon_says_so_and_makes_way_for_a_faster_caller(warmjit, handicap):
    slow = within(warmjit, (*UNPRIVILEGED, *SLOW[handicap]))
    slow.run("start")
    pid = warmjit.status()["pid"]
    assert f"low ({handicap})" in warmjit.run("status").stdout
    assert f"low priority ({handicap})" in (warmjit.cache / "daemon.log").read_text()
    done = warmjit.run(*COMPILE, "--json")
    assert (json.loads(done.stdout)["cache"], done.stderr) == ("miss", "")
    successor = warmjit.json("status")
    assert successor["pid"] != pid and successor["low_priority"] != handicap
    assert slow.json(*COMPILE)["cache"] == "hit" and warmjit.status()["pid"] == successor["pid"]


@needs_priority
def test_slow_daemons_do_not_make_way_again_and_again(warmjit):
    slow = within(warmjit, (*UNPRIVILEGED, *SLOW["nice 19"]))
    slow.run("start")
    warmjit.run(*COMPILE)
    warmjit.stop()
    slow.run("start")
    pid = warmjit.status()["pid"]
    assert "runs at low priority (nice 19)" in warmjit.run(*COMPILE).stderr
    assert (warmjit.status()["pid"], warmjit.status()["stopping"]) == (pid, False)


@needs_priority
def test_a_slow_daemon_that_a_user_started_stays_and_warns_a_faster_caller(warmjit):
    daemon = (warmjit.program.with_name("warmjitd"), "--detach")
    subprocess.run([*UNPRIVILEGED, *SLOW["nice 19"], *daemon], env=warmjit.env, check=True)
    pid = warmjit.status()["pid"]
    write(warmjit.directory / "k.cu", "#error quick\n")
    assert "priority" not in within(warmjit, SLOW["nice 19"]).run(*COMPILE, status=1).stderr
    assert "runs at low priority (nice 19)" in warmjit.run(*COMPILE, status=1).stderr
    assert warmjit.status()["pid"] == pid


@needs_priority
def test_a_slow_daemon_that_is_busy_warns_and_makes_way_afterwards(warmjit, gate):
    warmjit.set(JOBS=2)
    pid = warmjit.status()["pid"]
    with warmjit.send(gate.kernel(1)) as waiting:
        held = gate.next()
        os.setpriority(os.PRIO_PROCESS, pid, 19)
        until(lambda: warmjit.status()["low_priority"] == b"nice 19")
        assert "will be replaced" in warmjit.run(*COMPILE).stderr
        gate.open()
        held.release()
        assert waiting.answer().status == 0
    await_exit(pid)
