"""Tests how the daemon starts and stops, and which clients it serves."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from containers import copy_programs
from harness import NOBODY, await_exit, is_running, kernel, needs_root, until, write
from wire import RefusedError, socket_path

pytestmark = pytest.mark.first_use

COMPILE = ("compile", "k.cu", "--arch", "sm_80")


@pytest.fixture(autouse=True)
def source(tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)


def test_start_status_stop(warmjit):
    assert warmjit.json("status", status=3)["pid"] is None
    warmjit.run("start")
    status = warmjit.json("status")
    assert status["socket"] == socket_path(warmjit.cache)
    assert status["max_size"] == 5 << 30
    warmjit.run("start")
    warmjit.run(*COMPILE)
    after = warmjit.json("status")
    assert after["pid"] == status["pid"]
    warmjit.stop()
    assert not is_running(status["pid"]) and not is_running(after["workers"][0]["pid"])
    assert not list(Path(status["socket"]).parent.glob(Path(status["socket"]).stem + "*"))
    assert "not running" in warmjit.run("status", status=3).stdout
    warmjit.stop()


def test_it_keeps_nothing_of_its_starter(warmjit, tmp_path):
    def be_a_pinned_rank():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 16 << 20))

    reader, writer = os.pipe()
    env = {"LD_AUDIT": ""}
    warmjit.run(*COMPILE, pass_fds=[writer], preexec_fn=be_a_pinned_rank, env=env)
    os.close(writer)
    assert os.read(reader, 1) == b""
    os.close(reader)
    pid = warmjit.status()["pid"]
    assert os.readlink(f"/proc/{pid}/cwd") == "/"
    assert os.getsid(pid) != os.getsid(0)
    assert os.sched_getaffinity(pid) >= os.sched_getaffinity(0)
    for process in (pid, warmjit.status()["workers"][0]["pid"]):
        assert resource.prlimit(process, resource.RLIMIT_STACK)[0] == 8 << 20
    assert b"LD_AUDIT" not in Path(f"/proc/{pid}/environ").read_bytes()
    os.kill(pid, signal.SIGTERM)
    await_exit(pid)


def test_the_socket_does_not_depend_on_how_the_cache_is_named(warmjit, tmp_path):
    pid = warmjit.status()["pid"]
    (tmp_path / "link").symlink_to("cache")
    for name in ("cache", "./cache/", "link"):
        env = {"WARMJIT_DIR": name, "TMPDIR": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
        assert warmjit.json("status", env=env)["pid"] == pid


def test_the_default_cache_follows_xdg(warmjit, tmp_path):
    env = {"WARMJIT_DIR": "", "XDG_CACHE_HOME": str(tmp_path / ("long" * 50))}
    assert warmjit.json("status", status=3, env=env)["directory"].endswith("long/warmjit")


def test_it_exits_when_idle_though_a_client_is_connected(warmjit):
    warmjit.set(IDLE_TIMEOUT="1s")
    with warmjit.send(kernel(1)) as connection:
        connection.answer()
        assert connection.read() is None
    assert warmjit.json(*COMPILE)["ok"]


def test_a_long_compile_is_neither_idleness_nor_a_hang(warmjit, gate):
    warmjit.set(IDLE_TIMEOUT="1s", PATIENCE="2s")
    client = warmjit.spawn(*COMPILE, "--", gate.option)
    held = gate.next()
    with warmjit.send(gate.kernel(2)) as clock:
        assert [clock.read()[0] for _ in range(6)] == ["alive"] * 6  # six heartbeats take 3 s
    assert not warmjit.status()["stopping"]
    gate.open()
    held.release()
    assert client.communicate() == (b"", b"") and client.returncode == 0


def test_sigterm_finishes_what_has_begun(warmjit, gate):
    warmjit.set(JOBS=1)
    warmjit.compile(kernel(0))
    with warmjit.send(gate.kernel(1)) as running, warmjit.send(gate.kernel(2)) as queued:
        held = gate.next()
        status = until(lambda: (s := warmjit.status())["queued"] and s)
        # A batch system sends SIGTERM to every process of the job.
        for pid in (status["pid"], status["workers"][0]["pid"], held.pid):
            os.kill(pid, signal.SIGTERM)
        until(lambda: warmjit.status()["stopping"])
        assert warmjit.compile(kernel(0)).cache == "hit"
        latecomer = warmjit.spawn(*COMPILE)
        gate.open()
        held.release()
        assert (running.answer().cache, queued.answer().cache) == ("miss", "miss")
    await_exit(status["pid"])
    assert latecomer.communicate() == (b"", b"") and latecomer.returncode == 0
    assert warmjit.compile(gate.kernel(2)).cache == "hit"
    assert warmjit.stats()["compiles"] == 4


def test_a_killed_daemon_loses_no_answer_that_it_gave(warmjit):
    warmjit.compile(kernel(1))
    warmjit.stats()
    status = warmjit.status()
    os.kill(status["pid"], signal.SIGKILL)
    await_exit(status["pid"])
    await_exit(status["workers"][0]["pid"])
    assert warmjit.compile(kernel(1)).cache == "hit"


def test_a_removed_socket_comes_back(warmjit):
    pid = warmjit.status()["pid"]
    os.unlink(socket_path(warmjit.cache))
    assert warmjit.json(*COMPILE)["cache"] == "miss"
    assert warmjit.status()["pid"] == pid


def test_a_removed_cache_starts_afresh(warmjit):
    warmjit.run(*COMPILE)
    pid = warmjit.status()["pid"]
    shutil.rmtree(warmjit.cache)
    await_exit(pid)
    assert warmjit.json(*COMPILE)["cache"] == "miss"


def test_a_daemon_that_outlives_its_cache_leaves_the_next_ones_files_alone(warmjit, gate):
    socket = Path(socket_path(warmjit.cache))
    with warmjit.send(gate.kernel(1)) as connection:
        held = gate.next()
        gate.open()
        pid = warmjit.status()["pid"]
        shutil.rmtree(warmjit.cache)
        until(lambda: warmjit.status()["stopping"])
        socket.unlink()
        assert warmjit.compile(kernel(2)).cache == "miss"
        (scratch,) = socket.with_suffix(".tmp").glob(f"{warmjit.status()['pid']}.*")
        held.release()
        assert connection.answer().status == 0
    await_exit(pid)
    assert scratch.exists() and warmjit.compile(kernel(2)).cache == "hit"


def test_a_second_daemon_says_why_it_does_not_start(warmjit):
    warmjit.run("start")
    daemon = warmjit.program.with_name("warmjitd")
    second = subprocess.run([daemon], env=warmjit.env, capture_output=True, text=True)
    assert second.returncode == 3 and "serving" in second.stderr


def test_a_cache_that_others_can_write_is_refused(warmjit):
    warmjit.cache.mkdir()
    warmjit.cache.chmod(0o777)
    assert "chmod 700" in warmjit.run(*COMPILE, status=3).stderr
    warmjit.cache.chmod(0o700)


def test_a_client_that_sees_other_files_is_refused(warmjit):
    with warmjit.connect(greet=False) as connection:
        connection.send("hello", {"protocol": 1, "view": [1, 2, 3]})
        with pytest.raises(RefusedError, match="sees other files"):
            connection.reply()


@needs_root
def test_it_needs_no_root_and_hands_back_what_it_cannot_read(warmjit, build):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        copy_programs(warmjit, build, home)
        write(home / "k.cu", kernel("V", "#include <h.h>").source)
        write(home / "late/h.h", "#define V 7001\n")
        secret = write(home / "early/h.h", "#define V 7002\n")
        secret.chmod(0o640)
        os.chown(home, NOBODY, NOBODY)
        env = {"WARMJIT_DIR": f"{home}/cache", "WARMJIT_NVRTC": name, "WARMJIT_STRICT": "1"}

        def run(*arguments, groups=()):
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": groups}
            command = [home / "bin/warmjit", *arguments]
            return subprocess.run(command, cwd=home, env=env, capture_output=True, **user)

        arguments = ("compile", "k.cu", "--arch", "compute_80", "-o", "-", "-Ilate")
        try:
            assert b"7001" in run(*arguments).stdout
            assert b'"hits": 0' in run("stats", "--json").stdout
            # The daemon is not in the header's group, so NVRTC would silently go on to the next
            # directory.
            member = run(*arguments[:-1], "-Iearly", "-Ilate", groups=[secret.stat().st_gid])
            assert b"7002" in member.stdout and b"cannot read early/h.h" in member.stderr
            assert warmjit.run("stats", status=3, env=env).stderr.count("another user") == 1
        finally:
            assert run("stop").returncode == 0
