"""Tests that a result which a check finds wrong ("condemned") is removed from every cache.

Also tests that `warmjit clear` reaches every daemon of a cache.
"""

import signal
from dataclasses import replace

import pytest
from containers import other_daemon
from harness import kernel, sibling, until, write
from stores import SharedDirectory
from wire import RefusedError, compile_body, frame

COMPILE = ("compile", "k.cu", "--arch", "compute_80")
# fickle_nvrtc.c gives this kernel a wrong log in every compile that involves a snapshot.
WRONG = kernel("1; int unused", options=("-arch=sm_86",))


def value_from(instance, **env):
    """Compiles k.cu, and returns the constant that the PTX stores."""
    ptx = instance.run(*COMPILE, "-o", "-", env=env).stdout
    (value,) = [value for value in (1111, 2222) if str(value) in ptx]
    return value


@pytest.mark.parametrize("watch", [0, 1])
def test_a_stale_hit_goes_from_every_daemon_and_the_remote_cache(warmjit, remote, tmp_path, watch):
    header = write(tmp_path / "fixed/v.h", "#define V 1111\n")
    write(tmp_path / "k.cu", kernel("V", f'#include "{header}"').source)
    warmjit.set(IMMUTABLE=header.parent, REMOTE=remote.url, WATCH=watch)
    job = other_daemon(warmjit)
    assert [value_from(each) for each in (warmjit, warmjit, job)] == [1111] * 3
    until(remote.count)
    write(header, "#define V 2222\n")
    assert [value_from(each) for each in (warmjit, job)] == [1111] * 2

    assert value_from(warmjit, WARMJIT_VERIFY="1") == 2222
    assert (remote.count(), warmjit.stats()["entries"]) == (0, 0)
    assert [value_from(each) for each in (job, warmjit)] == [2222] * 2
    assert warmjit.json(*COMPILE)["cache"] == "hit"

    write(header, "#define V 1111\n")  # the condemned result is now right again
    warmjit.stop()
    assert [warmjit.json(*COMPILE)["cache"] for _ in range(2)] == ["miss", "hit"]
    warmjit.stop()
    assert warmjit.json(*COMPILE)["cache"] == "hit"


def receipt_for(instance, request, **fields):
    with instance.send(request, verifies=True, **fields) as connection:
        reply = connection.reply()
    assert reply["cache"] == "hit"
    return reply["receipt"]


@pytest.fixture
def spoiled(warmjit, node, fickle, installed, tmp_path):
    """A shared directory in which another node has left a wrong result, as it has in old.wjb."""
    fickle("sm_86")
    shared, maker = SharedDirectory(tmp_path / "remote"), node()
    maker.await_self_test()
    maker.run("clear")
    assert maker.compile(WRONG, remote=shared.url) != installed.compile(WRONG)
    maker.run("export", "old.wjb")
    maker.stop()
    return shared


def test_a_condemned_result_does_not_come_back(warmjit, spoiled, installed, tmp_path):
    sources = {"remote": spoiled.url, "remote_read_only": True}
    sources |= {"bundles": [f"{tmp_path}/old.wjb"]}
    wrong = spoiled.entries()
    warmjit.ask("condemn", {"receipt": receipt_for(warmjit, WRONG, **sources)})
    for _ in range(2):
        assert warmjit.json("import", "old.wjb")["added"] == 0
        warmjit.await_self_test()  # so that the compile could use a snapshot
        answer = warmjit.compile(WRONG, **sources)
        assert (answer.cache, answer) == ("miss", installed.compile(WRONG))
        warmjit.run("clear")
        warmjit.stop()
    assert spoiled.entries() == wrong

    assert warmjit.compile(WRONG, remote=spoiled.url) == installed.compile(WRONG)
    warmjit.stop()
    assert spoiled.count() == 1 and spoiled.entries() != wrong


@pytest.mark.parametrize("warms", [False, True], ids=["job", "warm"])
def test_a_later_writer_removes_what_a_reader_condemned(warmjit, node, spoiled, installed, warms):
    reading = {"remote": spoiled.url, "remote_read_only": True}
    warmjit.ask("condemn", {"receipt": receipt_for(warmjit, WRONG, **reading)})
    assert warmjit.compile(WRONG, **reading).cache == "miss"
    assert warmjit.compile(WRONG, remote=spoiled.url, background=warms).cache == "hit"
    warmjit.stop()
    assert spoiled.count() == int(warms)
    assert node().compile(WRONG, remote=spoiled.url) == installed.compile(WRONG)


def test_a_condemned_result_goes_under_any_id(warmjit, remote, tmp_path):
    request = kernel("V", '#include "v.h"', cwd=tmp_path)
    for comment in ("first", "second"):
        write(tmp_path / "v.h", f"#define V 1 // {comment}\n")
        assert warmjit.compile(request, remote=remote.url).cache == "miss"
    until(lambda: remote.count() == 2)
    warmjit.ask("condemn", {"receipt": receipt_for(warmjit, request), "remote": remote.url})
    assert (remote.count(), warmjit.stats()["entries"]) == (0, 0)


def test_the_right_result_under_the_same_id_stays(warmjit, node, spoiled, installed):
    late = node()
    receipts = [receipt_for(each, WRONG, remote=spoiled.url) for each in (warmjit, late)]
    warmjit.ask("condemn", {"receipt": receipts[0], "remote": spoiled.url})
    assert spoiled.count() == 0
    warmjit.compile(WRONG, remote=spoiled.url)
    until(spoiled.count)
    for each in (warmjit, late):
        each.ask("condemn", {"receipt": receipts[1], "remote": spoiled.url})
        answer = each.compile(WRONG, remote=spoiled.url)
        assert (answer.cache, answer) == ("hit", installed.compile(WRONG))


def test_a_spot_check_takes_back_all_from_that_snapshot(warmjit, fickle, remote, installed):
    fickle("sm_86")
    warmjit.set(SNAPSHOT_CHECK=1, JOBS=1)
    warmjit.await_self_test()
    job = other_daemon(warmjit)
    sound = replace(WRONG, options=("-arch=sm_80",))
    job.warm_snapshot(sound)
    job.await_tests()
    warmjit.compile(sound, remote=remote.url)
    warmjit.await_tests()

    # With one slot and a queue, no spot check begins until all four kernels have been compiled.
    requests = [sibling(WRONG, number) for number in range(4)]
    with warmjit.connect() as connection:
        bodies = [compile_body(each, warmjit.library) | {"remote": remote.url} for each in requests]
        frames = [frame("compile", number, body) for number, body in enumerate(bodies, 1)]
        connection.socket.sendall(b"".join(frames))
        assert all(connection.answer() != installed.compile(WRONG) for _ in requests)
    until(lambda: warmjit.stats()["snapshot_faults"])
    until(lambda: remote.count() == 1)

    for request in (*requests, sibling(sound, "later")):
        answer = job.compile(request, remote=remote.url)
        assert (answer.cache, answer) == ("miss", installed.compile(request))
    assert job.status()["snapshots"] == []
    warmjit.await_tests()
    assert job.compile(sound).cache == "hit"


def test_uploads_that_wait_for_the_server_are_dropped(warmjit, redis):
    warmjit.set(REMOTE_TIMEOUT="60s")
    requests = [kernel(value) for value in range(3)]
    for request in requests:
        warmjit.compile(request)
    receipts = [receipt_for(warmjit, request) for request in requests]
    job = other_daemon(warmjit)
    redis.process.send_signal(signal.SIGSTOP)
    for request in requests:  # the first upload hangs, and the others queue behind it
        assert job.compile(request, remote=redis.url, background=True).cache == "hit"
    warmjit.ask("condemn", {"receipt": receipts[0] + receipts[1]})
    redis.process.send_signal(signal.SIGCONT)
    job.stop()
    assert len(redis("keys", "*")) == 1


def test_a_server_that_was_away_is_cleaned_when_it_answers(warmjit, redis):
    warmjit.set(REMOTE_TIMEOUT="0.2s")
    warmjit.compile(kernel(1), remote=redis.url)
    (key,) = until(lambda: redis("keys", "warmjit:1:" + "?" * 64))
    redis.process.send_signal(signal.SIGSTOP)
    reply = warmjit.ask(
        "condemn", {"receipt": receipt_for(warmjit, kernel(1)), "remote": redis.url}
    )
    assert b"did not answer in time" in reply["warning"]
    redis.process.send_signal(signal.SIGCONT)
    values = iter(range(2, 10**6))
    until(
        lambda: warmjit.compile(kernel(next(values)), remote=redis.url)
        and redis("exists", key) == ["0"]
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "receipt"),
        ({"receipt": bytes(95)}, "receipt"),
        ({"receipt": bytes(96), "remote": "dir"}, "does not start with"),
    ],
)
def test_a_malformed_condemnation_is_refused(warmjit, body, cause):
    with pytest.raises(RefusedError, match=cause):
        warmjit.ask("condemn", body)


def test_clear_reaches_every_daemon(warmjit):
    job = other_daemon(warmjit)
    job.warm_snapshot(kernel(1))
    requests = [kernel(1), kernel("undefined")]  # a failure is cached only in memory
    for outcome in ("miss", "hit"):
        assert [job.compile(each).cache for each in requests] == [outcome] * 2
    warmjit.run("clear")
    until(lambda: not job.status()["snapshots"])
    assert [job.compile(each).cache for each in requests] == ["miss"] * 2


@pytest.mark.parametrize("mishap", ["torn", "removed"])
def test_a_mishap_to_the_notices_hides_no_later_one(warmjit, mishap):
    job = other_daemon(warmjit)
    warmjit.run("clear")
    job.compile(kernel(1))
    if mishap == "removed":
        (warmjit.cache / "notices").unlink()
    else:
        with (warmjit.cache / "notices").open("ab") as notices:
            notices.write(b"torn")
    assert job.compile(kernel(1)).cache == "hit"
    warmjit.run("clear")
    assert job.compile(kernel(1)).cache == "miss"


def test_the_client_is_told_if_other_daemons_cannot_be(warmjit):
    warmjit.compile(kernel(1))
    (warmjit.cache / "notices").unlink()
    (warmjit.cache / "notices").mkdir()
    reply = warmjit.ask("condemn", {"receipt": receipt_for(warmjit, kernel(1))})
    assert b"other daemons" in reply["warning"]
    assert warmjit.compile(kernel(1)).cache == "miss"
