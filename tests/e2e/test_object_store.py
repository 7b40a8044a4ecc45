"""Tests s3:// as the remote cache, with a real MinIO server on loopback."""

import json
import os
import signal
from pathlib import Path

from harness import await_exit, kernel, until, write
from object_store import KEY_ID, SECRET


def arguments(warmjit, value=1, *more):
    write(warmjit.directory / f"k{value}.cu", kernel(value).source)
    return ("compile", f"k{value}.cu", "--arch", "sm_80", *more)


def outcome(warmjit, value=1, **options):
    """Compiles a kernel, expects no warning, and returns "hit" or "miss"."""
    done = warmjit.run(*arguments(warmjit, value, "--json"), **options)
    assert done.stderr == ""
    return json.loads(done.stdout)["cache"]


def test_sixteen_daemons_compile_each_kernel_once(warmjit, node, bucket):
    warmjit.set(JOBS=2, REMOTE_LEASE="60s", SNAPSHOT_SIZE=0)
    nodes = [node() for _ in range(16)]
    for each in nodes:
        each.run("start")
    commands = [arguments(warmjit, value, "-o", "-") for value in range(3)]
    started = [[each.spawn(*command) for each in nodes] for command in commands]
    for command, processes in zip(commands, started, strict=True):
        direct = warmjit.run(*command, env={"WARMJIT_DISABLE": "1"}).stdout
        assert {process.communicate() for process in processes} == {(os.fsencode(direct), b"")}
    assert sum(each.stats()["compiles"] for each in nodes) == 3
    until(lambda: len(bucket.names()) == 3)


def test_a_dead_holders_lease_is_taken_over(warmjit, gate, node, bucket):
    warmjit.set(REMOTE_LEASE="200ms")
    command = arguments(warmjit, 1, "--json", gate.option)
    waiter = node()
    with warmjit.spawn(*command) as first:
        held = gate.next()
        with waiter.spawn(*command) as second:
            until(lambda: waiter.stats()["remote_waits"])
            gate.open()
            first.kill()
            os.kill(pid := warmjit.status()["pid"], signal.SIGKILL)
            await_exit(pid)
            assert json.loads(second.communicate()[0])["cache"] == "miss"
        held.connection.close()
    assert len(bucket.names()) == 1


def test_a_prefix_with_odd_characters_and_the_upstream(warmjit, node, bucket):
    prefix = "a b+c=d&e%20f?g#h/'ü€\"<i>@j*~:"
    url = f"s3://{bucket.name}/{prefix}/"
    warmjit.set(REMOTE=url)
    assert outcome(warmjit) == "miss"
    (name,) = bucket.names()
    assert name.startswith(f"{prefix}/1/") and url in warmjit.run("status").stdout
    reader = node(REMOTE="none", UPSTREAM=url)
    assert [outcome(reader, 1), outcome(reader, 2)] == ["hit", "miss"]
    assert bucket.names() == [name]


def test_gc_clear_and_doctor(warmjit, bucket):
    digest = "0" * 64
    others = ["kernels/1/notes", f"kernels/1/x/1/{digest}/{digest}", f"other/1/{digest}/{digest}"]
    for name in others:
        bucket.put(name, b"not ours")
    assert [outcome(warmjit, value) for value in range(3)] == ["miss"] * 3
    before = warmjit.json("gc", "--remote", "--older-than", "1d")
    assert (before["removed_entries"], before["entries"]) == (0, 3)
    after = warmjit.json("gc", "--remote", "--max-size", str(before["bytes"] - 1))
    assert (after["removed_entries"], after["entries"]) == (1, 2)
    assert after["removed_bytes"] + after["bytes"] == before["bytes"]
    assert (
        "READ_ONLY"
        in warmjit.run("clear", "--remote", env={"WARMJIT_REMOTE_READ_ONLY": "1"}, status=2).stderr
    )
    assert warmjit.json("clear", "--remote")["removed_entries"] == 2
    assert bucket.names() == others
    warmjit.env["PATH"] = "/nonexistent"  # so that doctor has fewer compilers to try
    wrong = {"WARMJIT_REMOTE": "s3://no-such-bucket"}
    assert "NoSuchBucket" in warmjit.run("doctor", env=wrong, status=3).stdout
    assert "NoSuchBucket" in warmjit.run("clear", "--remote", env=wrong, status=3).stderr


def test_a_damaged_entry_is_replaced(warmjit, node, bucket):
    outcome(warmjit)
    bucket.put(bucket.names()[0], b"damaged")
    assert "removed a damaged entry" in node().run(*arguments(warmjit)).stderr
    assert outcome(node()) == "hit"


def test_each_job_has_its_own_credentials_and_they_reach_no_file(warmjit, bucket, tmp_path):
    wrong = {"AWS_SECRET_ACCESS_KEY": f"{SECRET}x"}
    warning = warmjit.run(*arguments(warmjit), env=wrong).stderr
    assert "SignatureDoesNotMatch); check the credentials" in warning and not bucket.names()
    warmjit.set(RECORD=tmp_path / "recording", REPORT=tmp_path / "report", AHEAD=1)
    padded = {"AWS_SECRET_ACCESS_KEY": f"{SECRET}\n"}
    assert outcome(warmjit, 2, env=padded) == "miss" and len(bucket.names()) == 1
    shown = "".join(warmjit.run(command).stdout for command in ("status", "ls", "explain"))
    (worker,) = warmjit.status()["workers"]
    files = [Path(f"/proc/{worker['pid']}/environ").read_bytes()]
    warmjit.stop()
    files += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert (tmp_path / "recording").exists() and (tmp_path / "report").exists()
    for text in [*files, (shown + warning).encode()]:
        assert SECRET.encode() not in text and KEY_ID.encode() not in text


def test_only_a_daemon_that_uses_s3_loads_libcurl(warmjit, bucket):
    outcome(warmjit, 1, env={"WARMJIT_REMOTE": "none"})
    maps = Path(f"/proc/{warmjit.status()['pid']}/maps")
    assert "libcurl" not in maps.read_text()
    outcome(warmjit, 2)
    assert "libcurl" in maps.read_text()
