"""Tests the remote cache, with a real redis-server that each test starts on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
from collections import Counter

import pytest
from harness import await_exit, is_running, kernel, until, write
from wire import RefusedError, socket_path


def ask(instance, request, remote, **fields):
    with instance.send(request, remote=remote, **fields) as connection:
        return connection.reply()


def publish(instance, request, redis, url=None):
    assert instance.compile(request, remote=url or redis.url).cache == "miss"
    until(lambda: instance.stats()["remote_stores"])


def test_eight_nodes_of_four_clients_compile_each_kernel_once(node, redis, installed):
    # The long timeout allows for a test machine that eight daemons have overloaded.
    nodes = [
        node(JOBS=2, REMOTE_TIMEOUT="30s", REMOTE_LEASE="60s", SNAPSHOT_SIZE=0) for _ in range(8)
    ]
    kernels = [kernel(value) for value in range(10)]
    for each in nodes:
        each.run("start")
    with contextlib.ExitStack() as stack:
        asked = [
            (request, stack.enter_context(each.send(request, remote=redis.url)))
            for request in kernels
            for each in nodes
            for _ in range(4)
        ]
        expected = {request: installed.compile(request) for request in kernels}
        answers = [(request, connection.answer()) for request, connection in asked]
    assert all(answer == expected[request] for request, answer in answers)
    assert Counter(answer.cache for _, answer in answers)["miss"] == 10
    assert sum(each.stats()["compiles"] for each in nodes) == 10
    until(lambda: not redis("keys", "*:lease"))


@contextlib.contextmanager
def holder_and_waiter(warmjit, gate, waiter, redis, value=1):
    """Yields once `warmjit` has the lease and is held at the gate, and `waiter` is waiting."""
    with warmjit.send(gate.kernel(value), remote=redis.url) as first:
        held = gate.next()
        with waiter.send(gate.kernel(value), remote=redis.url) as second:
            until(lambda: waiter.stats()["remote_waits"])
            yield held, first, second


def test_a_node_waits_while_the_lease_is_renewed_and_keeps_its_cores(warmjit, gate, node, redis):
    warmjit.set(REMOTE_LEASE="2s")
    waiter = node(JOBS=1)
    with holder_and_waiter(warmjit, gate, waiter, redis) as (held, first, second):
        assert waiter.compile(kernel(2)).cache == "miss"
        renewals = lambda: "".join(redis("info", "commandstats"))  # noqa: E731
        # Five renewals take longer than one lease lasts.
        until(lambda: "cmdstat_pexpire:calls=5" in renewals())
        gate.open()
        held.release()
        answer = second.answer()
        assert (answer.cache, answer) == ("joined", first.answer())
    assert waiter.stats()["compiles"] == 1


def test_killing_the_lease_holder_fails_no_client(warmjit, gate, node, redis, installed):
    warmjit.set(REMOTE_LEASE="1s")
    with holder_and_waiter(warmjit, gate, node(), redis) as (held, _, second):
        gate.open()
        os.kill(pid := warmjit.status()["pid"], signal.SIGKILL)
        await_exit(pid)
        answer = second.answer()
        assert (answer.cache, answer) == ("miss", installed.compile(gate.kernel(1)))
        held.connection.close()


def test_killing_the_server_fails_no_client(warmjit, gate, node, redis):
    with holder_and_waiter(warmjit, gate, node(), redis) as (held, first, second):
        gate.open()
        redis.kill()
        answer = second.answer()
        held.release()
        assert (answer.cache, answer) == ("miss", first.answer())


def test_a_holder_that_hangs_is_waited_for_only_so_long(warmjit, gate, node, redis):
    with holder_and_waiter(warmjit, gate, node(REMOTE_WAIT="0.3s"), redis) as (held, _, second):
        own = gate.next()
        gate.open()
        own.release()
        assert second.answer().cache == "miss"
        held.release()


def test_a_compile_error_reaches_every_node_and_is_not_shared(warmjit, gate, node, redis):
    with holder_and_waiter(warmjit, gate, node(), redis, "nope") as (held, first, second):
        gate.open()
        held.release()
        assert first.answer() == second.answer()
    until(lambda: not redis("keys", "*"))


def test_an_entry_is_used_only_where_its_headers_are_the_same(warmjit, node, redis, tmp_path):
    request = kernel("V", '#include "v.h"', cwd=tmp_path)
    answers = []
    for value, outcome in ((1, "miss"), (2, "miss"), (1, "hit")):
        write(tmp_path / "v.h", f"#define V {value}\n")
        each = node()
        answers.append(each.compile(request, remote=redis.url))
        each.stop()
        assert answers[-1].cache == outcome
    assert answers[0] == answers[2] != answers[1]


def test_read_only(warmjit, node, redis, tmp_path):
    write(tmp_path / "k.cu", kernel("N").source)
    arguments = ("compile", "k.cu", "--arch", "sm_80")
    warmjit.json(*arguments, "-DN=1", env={"WARMJIT_REMOTE": redis.url})
    warmjit.stop()
    redis("config", "resetstat")
    reader = node(REMOTE=redis.url, REMOTE_READ_ONLY=1)
    assert [reader.json(*arguments, f"-DN={n}")["cache"] for n in (1, 2)] == ["hit", "miss"]
    reader.stop()
    used = {line.split(":")[0] for line in redis("info", "commandstats") if "calls=" in line}
    assert used - {"cmdstat_config|resetstat"} == {
        f"cmdstat_{c}" for c in ("hkeys", "hget", "exists")
    }


def test_warming_offers_what_was_cached_already(warmjit, node, redis, tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)
    write(tmp_path / "plan", "k.cu --arch sm_80")
    warmjit.run("warm", "plan")
    assert warmjit.json("warm", "plan", env={"WARMJIT_REMOTE": redis.url})["cached"] == 1
    warmjit.stop()
    assert node(REMOTE=redis.url).json("warm", "plan")["cached"] == 1


def test_warming_offers_what_another_request_was_compiling(warmjit, gate, node, redis):
    warmjit.set(JOBS=2)
    request = gate.kernel(1)
    with warmjit.send(gate.kernel(2)), warmjit.send(gate.kernel(3)):
        slots = [gate.next(), gate.next()]
        with (
            warmjit.send(request, remote=redis.url, background=True) as warming,
            warmjit.send(request) as live,
        ):
            until(lambda: warmjit.status()["queued"] == 2)
            gate.open()
            for held in slots:
                held.release()
            assert (live.answer().cache, warming.answer().cache) == ("miss", "joined")
    warmjit.stop()
    assert node().compile(request, remote=redis.url).cache == "hit"


def test_a_key_with_too_many_entries_keeps_its_newest(warmjit, node, redis, tmp_path):
    request = kernel("V", '#include "v.h"', cwd=tmp_path)
    write(tmp_path / "v.h", "#define V 1\n")
    warmjit.compile(request, remote=redis.url)
    warmjit.stop()
    (key,) = redis("keys", "*")
    script = "for i = 1, 300 do redis.call('hset', KEYS[1], string.format('%032d', i), 'x') end"
    redis("eval", script, "1", key)
    write(tmp_path / "v.h", "#define V 2\n")
    warmjit.compile(request)
    # Warming uploads a hit without a fetch. A fetch would remove the fake entries as damaged.
    warmjit.compile(request, remote=redis.url, background=True)
    warmjit.stop()
    assert redis("hlen", key) == ["256"]
    assert node().compile(request, remote=redis.url).cache == "hit"


def test_a_kind_of_store_from_a_later_release_is_handed_back(warmjit):
    with pytest.raises(RefusedError, match="does not start with") as refusal:
        ask(warmjit, kernel(1), "later://somewhere")
    assert refusal.value.kind == "handback"


def test_a_request_does_not_wait_behind_what_warming_offers(warmjit, start_redis):
    redis = start_redis("--slowlog-log-slower-than", "0")
    warmjit.set(REMOTE_TIMEOUT="60s")
    offers = [kernel(i) for i in range(1, 7)]
    for offer in offers:
        warmjit.compile(offer)
    redis.process.send_signal(signal.SIGSTOP)
    with contextlib.ExitStack() as warming:
        for offer in offers:
            warming.enter_context(warmjit.send(offer, remote=redis.url, background=True))
        until(lambda: warmjit.status()["pending"] == len(offers))
        with warmjit.send(kernel(7), remote=redis.url) as live:
            # This request takes the same steps, so once it returns the live request is queued.
            warmjit.compile(kernel(8))
            redis.process.send_signal(signal.SIGCONT)
            assert live.answer().cache == "miss"
    warmjit.stop()
    script = """local names = {}
        for _, entry in ipairs(redis.call('slowlog', 'get', -1)) do
            table.insert(names, 1, entry[4][1])
        end
        return names"""
    commands = redis("eval", script, "0")
    assert commands[: commands.index("HKEYS")].count("HSET") == 1
    assert commands.count("HSET") == 7


def test_a_server_past_the_limit_is_passed_over_with_a_warning(warmjit, redis):
    for database in range(16):
        assert not ask(warmjit, kernel(database), f"{redis.url}/{database}")["warning"]
    assert b"too many" in (ask(warmjit, kernel(16), redis.url)["warning"] or b"")


def test_a_password_works_and_reaches_no_log(warmjit, node, start_redis, tmp_path):
    redis = start_redis(password="s3cr@t/:%")
    url = f"redis://:s3cr@t/:%25@127.0.0.1:{redis.port}/3"
    publish(warmjit, kernel(1), redis, url)
    assert node().compile(kernel(1), remote=url.replace("//", "//default")).cache == "hit"
    assert len(redis("-n", "3", "keys", "*")) >= 1

    # This server has no AUTH command, so its error quotes the password.
    quoting = start_redis("--rename-command", "AUTH", "")
    write(tmp_path / "k.cu", kernel("N").source)
    said = ""
    for n, (bad, status, cause) in enumerate(
        [
            (f"redis://:s3cr-wrong@127.0.0.1:{redis.port}", 0, "refuses the user or password"),
            (f"redis://:s3cr@127.0.0.1:{quoting.port}", 0, "refuses the user or password"),
            ("redis://user:s3cr", 2, "has a port that is not a number"),
            ("rediss://:s3cr@127.0.0.1", 2, "TLS"),
        ]
    ):
        options = {"env": {"WARMJIT_REMOTE": bad}, "status": status}
        run = warmjit.run("compile", "k.cu", "--arch", "sm_80", f"-DN={n}", **options)
        assert cause in run.stderr
        said += run.stderr
    said += warmjit.run("doctor", env=options["env"], status=3).stdout
    said += warmjit.run("status").stdout + warmjit.run("explain").stdout
    warmjit.stop()
    assert "s3cr" not in said
    assert not any(b"s3cr" in file.read_bytes() for file in warmjit.cache.iterdir())


def test_a_server_that_is_stopped_costs_one_wait(warmjit, redis):
    warmjit.set(REMOTE_TIMEOUT="1s")
    redis.process.send_signal(signal.SIGSTOP)
    for value in range(2):
        reply = ask(warmjit, kernel(value), redis.url)
        assert reply["cache"] == "miss" and b"did not answer in time" in reply["warning"]
    assert warmjit.stats()["remote_errors"] == 1


def test_a_server_that_trickles_holds_up_no_one(warmjit):
    warmjit.set(REMOTE_TIMEOUT="0.2s")
    answered = threading.Event()

    def trickle(listener):
        with listener.accept()[0] as connection:
            connection.sendall(b"$100000\r\n")
            while not answered.wait(0.02):
                connection.sendall(b"x")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=trickle, args=(listener,))
        thread.start()
        try:
            reply = ask(warmjit, kernel(1), f"redis://127.0.0.1:{listener.getsockname()[1]}")
        finally:
            answered.set()
            thread.join()
    assert reply["cache"] == "miss" and b"did not answer in time" in reply["warning"]


def test_a_server_that_comes_back_is_used_again(warmjit, start_redis):
    warmjit.set(REMOTE_TIMEOUT="0.2s")
    redis = start_redis()
    publish(warmjit, kernel(1), redis)
    redis.kill()
    assert b"refused" in ask(warmjit, kernel(2), redis.url)["warning"]
    again, values = start_redis(port=redis.port), iter(range(3, 10**6))
    until(lambda: ask(warmjit, kernel(next(values)), redis.url) and again("keys", "*"))


def test_a_full_server_still_serves_what_it_has(warmjit, node, redis):
    publish(warmjit, kernel(1), redis)
    redis("config", "set", "maxmemory", "1", "maxmemory-policy", "noeviction")
    other = node()
    refused, served = (ask(other, kernel(n), redis.url) for n in (2, 1))
    assert (refused["cache"], served["cache"]) == ("miss", "hit")
    assert b"OOM" in (refused["warning"] or b"")
    assert "OOM" in (other.cache / "daemon.log").read_text()


@pytest.mark.parametrize("damage", ["v:sub(1, -2)", "v:sub(1, 99) .. 'xx' .. v:sub(102)", "other"])
def test_a_damaged_entry_is_compiled_again_and_replaced(warmjit, node, redis, installed, damage):
    for value in (1, 2):
        warmjit.compile(kernel(value), remote=redis.url)
    warmjit.stop()
    script = f"""local keys, values = redis.call('keys', '*'), {{}}
        for i, key in ipairs(keys) do values[i] = redis.call('hgetall', key) end
        for i, key in ipairs(keys) do
            local v, other = values[i][2], values[3 - i][2]
            redis.call('hset', key, values[i][1], {damage})
        end
        return #keys"""
    assert redis("eval", script, "0") == ["2"]
    second = node()
    reply = ask(second, kernel(1), redis.url)
    assert reply["outputs"] == installed.compile(kernel(1)).outputs
    assert reply["cache"] == "miss" and b"damaged" in reply["warning"]
    second.stop()
    assert node().compile(kernel(1), remote=redis.url).cache == "hit"


def test_doctor_tries_the_server_and_the_bundles(warmjit, redis):
    assert "ok    sharing" in warmjit.run("doctor", env={"WARMJIT_REMOTE": redis.url}).stdout
    redis.kill()
    for name, value in (("WARMJIT_REMOTE", redis.url), ("WARMJIT_BUNDLES", "gone.wjb")):
        last = warmjit.run("doctor", env={name: value}, status=3).stdout.splitlines()[-1]
        assert last.startswith("FAIL  sharing") and value.removeprefix("redis://") in last


@pytest.mark.parametrize("query", ["password=hunter2", "db=1&password=x@hunter2", "hunter2"])
def test_a_query_is_refused_and_not_shown(warmjit, query):
    env = {"WARMJIT_REMOTE": f"redis://127.0.0.1?{query}"}
    said = warmjit.run("run", "true", env=env, status=2).stderr
    assert "has a query" in said and "hunter2" not in said


@contextlib.contextmanager
def far_away(redis, near):
    """Yields the URL of a relay that delays each command by 100 ms, until `near` is set."""

    def relay(source, sink, delay):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                near.wait(delay)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def serve():
        with listener.accept()[0] as client, socket.socket() as server:
            server.connect(("127.0.0.1", redis.port))
            replies = threading.Thread(target=relay, args=(server, client, 0))
            replies.start()
            relay(client, server, 0.1)
            replies.join()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"redis://127.0.0.1:{listener.getsockname()[1]}"


def test_a_stop_waits_for_uploads_while_the_next_daemon_serves(warmjit, redis, tmp_path):
    write(tmp_path / "k.cu", kernel("N").source)
    warm = ("warm", write(tmp_path / "plan", "k.cu --arch compute_80 -DN={1..80}\n"))
    warmjit.run(*warm)
    pid = warmjit.status()["pid"]
    near = threading.Event()
    with far_away(redis, near) as url:
        warmjit.run(*warm, env={"WARMJIT_REMOTE": url})
        with warmjit.spawn("stop", env={"WARMJIT_PATIENCE": "2s"}) as stop:
            until(lambda: not os.path.exists(socket_path(warmjit.cache)))
            assert warmjit.json("compile", "k.cu", "--arch=compute_80", "-DN=0")["cache"] == "miss"
            assert warmjit.status()["pid"] != pid
            with pytest.raises(subprocess.TimeoutExpired):
                stop.wait(3)
            near.set()
            assert stop.wait() == 0 and not is_running(pid)
    assert warmjit.stats()["remote_stores"] == 80
    assert warmjit.compile(kernel(1)).cache == "miss"
