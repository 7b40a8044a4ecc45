"""Tests that a crash, hang or malformed frame in one client or worker affects no other client."""

import contextlib
import fcntl
import os
import random
import shutil
import signal
import socket
import struct
import time
from pathlib import Path

import msgpack
import pytest
from harness import await_exit, kernel, run, shared_library, until, write
from processes import Process
from wire import PATIENCE, RefusedError, compile_body, frame, socket_path

COMPILE = ("compile", "k.cu", "--arch", "sm_80")


@pytest.fixture(autouse=True)
def source(tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)


def test_a_killed_job_is_run_again_and_its_neighbour_goes_on(warmjit, gate):
    warmjit.compile(kernel(0))
    with warmjit.send(gate.kernel(1)) as first, warmjit.send(gate.kernel(2)) as second:
        victim, neighbour = gate.next(), gate.next()
        gate.open()
        os.kill(victim.pid, signal.SIGKILL)
        neighbour.release()
        assert first.answer().status == second.answer().status == 0
    stats = warmjit.stats()
    assert (stats["lost_jobs"], stats["compiles"], stats["entries"]) == (1, 3, 3)
    assert warmjit.compile(kernel(0)).cache == "hit"


def test_a_killed_warm_parent_is_replaced(warmjit, gate):
    def kill_parent():
        pid = warmjit.status()["workers"][0]["pid"]
        os.kill(pid, signal.SIGKILL)
        await_exit(pid)

    with warmjit.send(gate.kernel(1)) as first, warmjit.send(gate.kernel(2)) as second:
        held = [gate.next(), gate.next()]
        gate.open()
        kill_parent()
        assert first.answer().status == second.answer().status == 0
    for one in held:
        await_exit(one.pid)
    kill_parent()
    assert warmjit.compile(kernel(3)).cache == "miss"


@pytest.mark.parametrize("blow", ["STOP", "KILL"])
@pytest.mark.first_use
def test_a_warm_parent_that_is_struck_while_it_loads(warmjit, build, tmp_path, blow):
    script = f"""#!/bin/sh
        mkdir {tmp_path}/struck 2>/dev/null && kill -{blow} $$
        exec {build}/bin/warmjit-worker
    """
    write(tmp_path / "bin/warmjit-worker", script).chmod(0o700)
    (tmp_path / "bin/warmjitd").symlink_to(build / "bin/warmjitd")
    warmjit.set(BINDIR=tmp_path / "bin")
    assert warmjit.compile(kernel(1)).cache == "miss" and (tmp_path / "struck").exists()


@pytest.mark.parametrize(("blow", "victim"), [("SIGSTOP", 0), ("SIGSTOP", 1), ("SIGKILL", 1)])
def test_those_who_hash_a_new_compiler_are_struck(warmjit, gated_library, tmp_path, blow, victim):
    """The warm parent's first child hashes the libraries, and the second reports the digests."""
    library = Path(shutil.copy(gated_library, tmp_path))
    os.truncate(library, 256 << 20)
    daemon = Process(warmjit.status()["pid"])

    def helpers():
        children = [child for parent in daemon.children() for child in parent.children()]
        return len(children) > 1 and children

    with warmjit.send(kernel(1), library) as client:
        until(lambda: helpers() or warmjit.status()["workers"])
        for child in (helpers() or [])[victim : victim + 1]:
            child.signal(signal.Signals[blow])
        assert client.answer().cache == "miss"


@pytest.mark.slow
def test_a_long_wait_ends_with_its_cause_but_a_compiler_may_load_for_longer(
    warmjit, node, build, tmp_path
):
    hung, slow = node(), node(BINDIR=tmp_path / "bin")
    ready = tmp_path / "ready"
    script = f"""#!/bin/sh
        until [ -e {ready} ]; do sleep 0.1; done
        exec {build}/bin/warmjit-worker
    """
    write(tmp_path / "bin/warmjit-worker", script).chmod(0o700)
    (tmp_path / "bin/warmjitd").symlink_to(build / "bin/warmjitd")
    bundle = write(tmp_path / "server/k.wjb", "")
    library = shared_library("flaky_server.c", tmp_path / "flaky.so")
    faults = {"FAULT": write(tmp_path / "fault", "hang"), "FAULT_UNDER": bundle.parent}
    preload = f"{warmjit.shim_env.get('LD_PRELOAD', '')} {library}"
    run(build / "bin/warmjitd", "--detach", env=hung.env | faults | {"LD_PRELOAD": preload})
    with slow.send(kernel(1)) as loading:
        try:
            with pytest.raises(RefusedError, match="has waited 30 s for a bundle"):
                hung.compile(kernel(1), bundles=[bytes(bundle)])
            time.sleep(1)  # each daemon checks its timeouts twice a second
        finally:
            faults["FAULT"].unlink()
            ready.touch()
        assert loading.answer().cache == "miss"


def test_a_stopped_warm_parent_is_continued_with_its_jobs_and_sees_their_crashes(warmjit, gate):
    with warmjit.send(gate.kernel(1)) as first, warmjit.send(gate.kernel(2)) as second:
        crashing, neighbour = gate.next(), gate.next()
        gate.open()
        (parent,) = warmjit.status()["workers"]
        os.kill(parent["pid"], signal.SIGSTOP)
        crashing.release(b"a")
        until(lambda: warmjit.stats()["compiles"])
        neighbour.release()
        assert first.answer().cache == second.answer().cache == "miss"
    assert warmjit.status()["workers"] == [parent] and warmjit.stats()["lost_jobs"] == 1


def test_a_compiler_that_always_crashes_is_one_clear_line(warmjit, gate):
    client = warmjit.spawn(*COMPILE, "--", gate.option, text=True)
    for _ in range(3):  # twice in the daemon's worker, and once in the caller's
        gate.next().release(b"a")
    lines = client.communicate()[1].splitlines()
    assert client.returncode == 3 and "died: Aborted" in lines[-1]
    assert warmjit.stats()["entries"] == 0 and warmjit.compile(kernel(2)).status == 0


def test_retries_of_a_crash_back_off(warmjit, gate):
    def crash():
        with warmjit.send(gate.kernel(1)) as connection:
            for _ in range(2):
                gate.next().release(b"a")
            with pytest.raises(RefusedError, match="died: Aborted"):
                connection.answer()

    def refusal():
        with contextlib.suppress(RefusedError):
            return warmjit.compile(gate.kernel(1))

    crash()
    gate.open()
    with pytest.raises(RefusedError, match=r"died: Aborted.*will not try it again for"):
        warmjit.compile(gate.kernel(1))
    assert warmjit.compile(gate.kernel(2)).cache == "miss"
    assert until(refusal).cache == "miss" and warmjit.stats()["lost_jobs"] == 2


def test_a_stopped_job_is_run_again(warmjit, gate):
    with warmjit.send(gate.kernel(1)) as connection:
        held = gate.next()
        gate.open()
        os.kill(held.pid, signal.SIGSTOP)
        assert connection.answer().cache == "miss"
    await_exit(held.pid)
    assert "stopped by a signal" in (warmjit.cache / "daemon.log").read_text()


def test_a_rank_that_is_stopped_while_starting_the_daemon_holds_up_no_one(warmjit):
    warmjit.run("env", "--unit")
    with open(socket_path(warmjit.cache).replace(".sock", ".start"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert warmjit.json(*COMPILE, env={"WARMJIT_PATIENCE": "4s"})["cache"] == "miss"


@pytest.mark.parametrize(
    ("limit", "value", "order"), [("JOB_TIMEOUT", "1s", None), ("JOB_MEMORY", "700M", b"m")]
)
def test_a_job_over_its_limit_goes_back_to_the_caller(warmjit, gate, limit, value, order):
    warmjit.set(**{limit: value})
    client = warmjit.spawn(*COMPILE, "--json", "--", gate.option, text=True)
    held = gate.next()
    gate.open()
    if order:
        held.release(order)
    out, err = client.communicate()
    assert client.returncode == 0 and '"bypass"' in out and f"WARMJIT_{limit}" in err
    await_exit(held.pid)


def framed(payload):
    return struct.pack(">I", len(payload)) + payload


MALFORMED = {
    "too long": b"\xff\xff\xff\xff",
    "empty": framed(b""),
    "not msgpack": framed(b"\xc1" * 9),
    "an array that is not there": framed(b"\xdd\xff\xff\xff\xff"),
    "deep": framed(b"\x91" * 9999 + b"\0"),
    "not a message": framed(msgpack.packb({"type": "compile"})),
    "no map": framed(msgpack.packb(["compile", 1, []])),
    "another protocol": b"GET / HTTP/1.1\r\n\r\n",
}


@pytest.mark.parametrize("greet", [True, False])
def test_a_malformed_frame_ends_that_connection_alone(warmjit, gate, greet):
    warmjit.compile(kernel(0))
    with warmjit.send(gate.kernel(1)) as bystander:
        held = gate.next()
        for bytes_ in MALFORMED.values():
            with warmjit.connect(greet) as connection:
                connection.socket.sendall(bytes_)
                kind, number, body = connection.read()
                assert (kind, number, body["kind"]) == ("error", 0, "invalid")
                assert connection.read() is None
        gate.open()
        held.release()
        assert bystander.answer().status == 0
    assert warmjit.compile(kernel(0)).cache == "hit"


@pytest.mark.parametrize(
    ("field", "value", "fault"),
    [
        ("source", None, "is missing"),
        ("source", b"a\0b", "NUL"),
        ("source", 7, "not a string"),
        ("cwd", "relative", "absolute"),
        ("library", None, "absolute"),
        ("options", [1], "array of strings"),
        ("options", ["-w"] * 65537, "limit of 65536"),
        ("header_texts", ["x"], "as long as"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_bad_request_names_its_field_and_the_connection_lives(warmjit, field, value, fault):
    body = compile_body(kernel(1), warmjit.library)
    with warmjit.connect() as connection:
        with pytest.raises(RefusedError, match=f'"{field}".*{fault}') as refusal:
            connection.ask("compile", body | {field: value})
        assert refusal.value.kind == "invalid"
        assert connection.ask("compile", body | {"from the future": 1})["status"] == 0


def test_versions_are_agreed_or_refused(warmjit):
    for hello, expected in [
        ({"protocol": 7, "oldest_protocol": 1}, "welcome"),
        ({"protocol": 7}, "error"),
        ({}, "error"),
    ]:
        with warmjit.connect(greet=False) as connection:
            connection.socket.sendall(frame("hello", 0, hello))
            assert connection.read()[0] == expected
    with pytest.raises(RefusedError, match="knows no message"):
        warmjit.ask("teleport")


def test_a_client_that_a_later_daemon_refuses_compiles_by_itself(warmjit):
    warmjit.run("env", "--unit")
    with socket.socket(socket.AF_UNIX) as later:
        later.bind(socket_path(warmjit.cache))
        later.listen()
        later.settimeout(PATIENCE)
        client = warmjit.spawn(*COMPILE, "--json", env={"WARMJIT_STRICT": "0"}, text=True)
        with later.accept()[0] as connection:
            refusal = {"kind": "refused", "message": "it speaks only protocol 9"}
            connection.recv(1)
            connection.sendall(frame("error", 0, refusal))
            out, err = client.communicate()
        os.unlink(later.getsockname())
    assert client.returncode == 0 and '"bypass"' in out and "only protocol 9" in err


def test_damaged_frames_do_not_bring_the_daemon_down(warmjit):
    pid = warmjit.status()["pid"]
    generator = random.Random(1)
    whole = frame("compile", 1, compile_body(kernel(1), "/nowhere/libnvrtc.so"))
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(generator.randint(1, 4)):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        with warmjit.connect() as connection:
            connection.socket.sendall(damaged)
    assert warmjit.compile(kernel(1)).status == 0 and warmjit.status()["pid"] == pid


def test_half_a_frame_and_a_client_that_never_reads_hold_up_no_one(warmjit):
    request = kernel("big[p[1]]", "__device__ int big[50000] = {1};")
    warmjit.compile(request)
    whole = frame("compile", 1, compile_body(request, warmjit.library))
    with warmjit.connect() as half, warmjit.connect() as deaf:
        half.socket.sendall(whole[:20])
        deaf.socket.sendall(whole * 100)
        until(lambda: warmjit.stats()["hits"])
        assert warmjit.compile(kernel(2)).status == 0
        for byte in whole[20:]:
            half.socket.sendall(bytes([byte]))
        assert half.answer().cache == "hit"
        assert all(deaf.answer().cache == "hit" for _ in range(100))


def test_without_a_daemon_the_kernel_still_arrives(warmjit, installed, build, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/warmjit-worker").symlink_to(build / "bin/warmjit-worker")
    (tmp_path / "tmp").mkdir()
    expected = installed.compile(kernel(1)).outputs["cubin"]
    for cause, env in {
        "cannot find warmjitd": {"WARMJIT_BINDIR": "bin"},
        "cannot create the cache directory": {"WARMJIT_DIR": "k.cu/cache"},
        'WARMJIT_MAX_SIZE is "lots"': {"WARMJIT_MAX_SIZE": "lots"},
    }.items():
        status = 2 if "MAX_SIZE" in cause else 3
        assert cause in warmjit.run(*COMPILE, status=status, env=env).stderr
        env |= {"WARMJIT_STRICT": "0", "TMPDIR": str(tmp_path / "tmp")}
        run = warmjit.run(*COMPILE, "--json", "-o", "out", env=env)
        assert '"bypass"' in run.stdout and cause in run.stderr and run.stderr.count("\n") == 1
        assert (tmp_path / "out").read_bytes() == expected
    assert not list((tmp_path / "tmp").iterdir())


def test_disable_starts_no_daemon_and_says_nothing(warmjit):
    run = warmjit.run(*COMPILE, "--json", env={"WARMJIT_DISABLE": "1"})
    assert '"bypass"' in run.stdout and not run.stderr
    warmjit.run("status", status=3)
