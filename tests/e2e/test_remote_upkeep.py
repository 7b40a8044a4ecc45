"""Tests damaged entries, warnings and `clear --remote`, in a shared directory and in Redis."""

import os
import signal

import pytest
from harness import kernel, until, write
from stores import SharedDirectory, SharedServer
from wire import RefusedError


def warning_for(instance, request, **fields):
    with instance.send(request, **fields) as connection:
        return connection.reply()["warning"]


def test_a_damaged_entry_for_other_headers_costs_one_warning(warmjit, node, remote, tmp_path):
    request = kernel("V", '#include "v.h"', cwd=tmp_path)
    write(tmp_path / "v.h", "#define V 1\n")
    warmjit.compile(request, remote=remote.url)
    warmjit.stop()
    remote.damage()
    damaged = remote.entries()
    write(tmp_path / "v.h", "#define V 2\n")

    reader, writer, later = node(), node(), node()
    assert not warning_for(reader, request, remote=remote.url, remote_read_only=True)
    assert remote.entries() == damaged and reader.stats()["remote_errors"]
    assert b"removed a damaged entry" in warning_for(writer, request, remote=remote.url)
    writer.stop()
    assert remote.count() == 1 and remote.entries() != damaged
    assert not warning_for(later, request, remote=remote.url)
    assert (later.stats()["hits"], later.stats()["remote_errors"]) == (1, 0)


def test_a_warning_does_not_reach_another_request_in_flight(warmjit, gate, node, remote):
    maker = node()
    maker.compile(kernel(1), remote=remote.url)
    maker.stop()
    remote.damage()
    with warmjit.send(gate.kernel(2), remote=remote.url) as unrelated:
        held = gate.next()
        assert b"damaged" in warning_for(warmjit, kernel(1), remote=remote.url)
        gate.open()
        held.release()
        assert not unrelated.reply()["warning"]


def test_a_failed_upload_does_not_warn_a_later_request(warmjit, gate, redis):
    redis("acl", "setuser", "default", "-hset")
    with warmjit.send(gate.kernel(1), remote=redis.url, remote_read_only=True) as reader:
        held = gate.next()
        warmjit.compile(kernel(2), remote=redis.url)
        until(lambda: warmjit.stats()["remote_errors"])
        gate.open()
        held.release()
        assert not reader.reply()["warning"]


def test_clear_empties_it_and_leaves_this_cache(warmjit, node, remote):
    warmjit.set(REMOTE=remote.url)
    for value in range(3):
        warmjit.compile(kernel(value), remote=remote.url)
    warmjit.stop()
    size = sum(map(len, remote.entries()))
    left = {"entries": 0, "bytes": 0}
    assert warmjit.json("clear", "--remote") == {"removed_entries": 3, "removed_bytes": size} | left
    assert (remote.count(), warmjit.stats()["entries"]) == (0, 3)
    assert warmjit.run("clear", "--remote").stdout.startswith("Removed 0 entries")
    assert node().compile(kernel(0), remote=remote.url).cache == "miss"
    until(remote.count)


def test_clear_leaves_what_is_foreign_in_a_directory(warmjit, tmp_path):
    shared = SharedDirectory(tmp_path / "remote")
    warmjit.compile(kernel(1), remote=shared.url)
    warmjit.stop()
    notes = write(shared.root / "notes", "text")
    warmjit.run("clear", "--remote", env={"WARMJIT_REMOTE": shared.url})
    assert list(shared.root.iterdir()) == [notes]


def test_clear_goes_by_whole_names_and_through_a_moved_top(warmjit, tmp_path):
    shared, top = SharedDirectory(tmp_path / "remote"), tmp_path / "moved"
    warmjit.set(REMOTE=shared.url)
    warmjit.compile(kernel(1), remote=shared.url)
    warmjit.stop()
    (shared.root / "1").symlink_to((shared.root / "1").rename(top))
    (key,) = top.glob("*/*")
    write(key / "new.1f.2", "half an entry")
    foreign = [write(key / name, "text") for name in ("new.txt", "lease.1.pdf", "alive.1")]
    for path in foreign:
        os.utime(path, (1, 1))
    empty = top / f"{int(key.parent.name, 16) ^ 1:02x}"
    empty.mkdir()
    assert warmjit.json("clear", "--remote")["removed_entries"] == 1
    assert set(top.rglob("*")) == {empty, key.parent, key, *foreign}

    key.parent.symlink_to(key.parent.rename(tmp_path / "shard"))
    assert "is a symbolic link" in warmjit.run("clear", "--remote", status=3).stderr


def test_clear_takes_many_steps_and_leaves_what_is_foreign_in_a_server(warmjit, redis):
    fill = "for i = 1, 2500 do redis.call('hset', ('warmjit:1:%064d'):format(i), 'a', 'b') end"
    redis("eval", fill, "0")
    foreign = ["notes", f"warmjit:1:{'0' * 64}:lease", f"warmjit:2:{'0' * 64}"]
    for key in foreign:
        redis("set", key, "text")
    done = warmjit.json("clear", "--remote", env={"WARMJIT_REMOTE": redis.url})
    assert done["removed_entries"] == 2500 and sorted(redis("keys", "*")) == foreign


def test_clear_says_why_a_server_was_not_cleared(warmjit, redis):
    warmjit.set(REMOTE=redis.url, REMOTE_TIMEOUT="1s")
    redis("hset", f"warmjit:1:{'0' * 64}", "a", "b")
    redis("acl", "setuser", "default", "-del")
    assert "NOPERM" in warmjit.run("clear", "--remote", status=3).stderr
    assert SharedServer(redis).count() == 1
    redis.process.send_signal(signal.SIGSTOP)
    assert "did not answer in time" in warmjit.run("clear", "--remote", status=3).stderr


@pytest.mark.parametrize(
    ("url", "read_only", "cause"),
    [
        ("", "0", "needs WARMJIT_REMOTE"),
        ("dir", "0", "does not start with"),
        ("file://{}/missing", "0", "No such file"),
        ("file://{}", "1", "READ_ONLY is on"),
    ],
)
def test_clear_says_what_it_lacks(warmjit, tmp_path, url, read_only, cause):
    warmjit.set(REMOTE=url.format(tmp_path), REMOTE_READ_ONLY=read_only)
    assert cause in warmjit.run("clear", "--remote", status=2).stderr


def test_the_daemon_clears_only_a_server(warmjit, tmp_path):
    for body in ({}, {"remote": f"file://{tmp_path}"}):
        with pytest.raises(RefusedError):
            warmjit.ask("clear_remote", body)
