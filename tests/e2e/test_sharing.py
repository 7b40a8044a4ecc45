"""Tests that equal requests share one compile, others run in parallel, and the queue is fair."""

import contextlib
import json
from collections import Counter

import pytest
from harness import await_exit, kernel, until, write


@pytest.mark.first_use
def test_64_ranks_start_one_daemon_and_one_compile(warmjit, installed, tmp_path):
    request = kernel(1, options=("--gpu-architecture=sm_80",))
    write(tmp_path / "k.cu", request.source)
    arguments = ("compile", "k.cu", "--arch", "sm_80", "--json", "-o")
    ranks = [warmjit.spawn(*arguments, f"{rank}.cubin") for rank in range(64)]
    outcomes = Counter(json.loads(rank.communicate()[0])["cache"] for rank in ranks)
    assert outcomes["miss"] == 1 and outcomes["joined"] + outcomes["hit"] == 63
    codes = {path.read_bytes() for path in tmp_path.glob("*.cubin")}
    assert codes == {installed.compile(request).outputs["cubin"]}
    stats = warmjit.stats()
    assert (stats["requests"], stats["compiles"], stats["entries"]) == (64, 1, 1)
    assert (warmjit.cache / "daemon.log").read_text().count("is serving") == 1


def send_all(stack, warmjit, requests):
    before = warmjit.status()["pending"]
    connections = [stack.enter_context(warmjit.send(request)) for request in requests]
    until(lambda: warmjit.status()["pending"] == before + len(requests))
    return connections


def test_all_who_come_during_a_compile_join_it(warmjit, gate):
    with contextlib.ExitStack() as stack:
        first = stack.enter_context(warmjit.send(gate.kernel(1)))
        held = gate.next()
        others = send_all(stack, warmjit, [gate.kernel(1)] * 63)
        gate.open()
        held.release()
        expected = first.answer()
        assert all((a.cache, a) == ("joined", expected) for a in (c.answer() for c in others))
    assert warmjit.stats()["compiles"] == 1


def test_a_compile_error_goes_to_all_and_is_forgotten_at_a_restart(warmjit, gate):
    request = gate.kernel("undefined")
    with contextlib.ExitStack() as stack:
        connections = send_all(stack, warmjit, [request] * 4)
        held = gate.next()
        gate.open()
        held.release()
        assert all(b"undefined" in connection.answer().log for connection in connections)
    assert warmjit.compile(request).cache == "hit"
    assert (warmjit.stats()["compiles"], warmjit.stats()["entries"]) == (1, 0)
    warmjit.stop()
    assert warmjit.compile(request).cache == "miss"


def test_distinct_requests_run_at_once_up_to_the_limit(warmjit, gate):
    with contextlib.ExitStack() as stack:
        connections = send_all(stack, warmjit, [gate.kernel(i) for i in range(3)])
        held = [gate.next(), gate.next()]
        until(lambda: warmjit.status()["queued"] == 1)
        assert warmjit.status()["compiling"] == 2 and held[0].pid != held[1].pid
        gate.open()
        for one in held:
            one.release()
        assert [connection.answer().cache for connection in connections] == ["miss"] * 3


def test_hits_are_served_while_every_slot_is_busy(warmjit, gate):
    warmjit.compile(kernel(1))
    with contextlib.ExitStack() as stack:
        send_all(stack, warmjit, [gate.kernel(i) for i in range(4)])
        held = [gate.next(), gate.next()]
        assert warmjit.compile(kernel(1)).cache == "hit"
        for one in held:
            one.release()


def test_the_first_requester_may_leave(warmjit, gate):
    first = warmjit.send(gate.kernel(1))
    held = gate.next()
    with contextlib.ExitStack() as stack:
        (second,) = send_all(stack, warmjit, [gate.kernel(1)])
        first.close()
        until(lambda: warmjit.status()["pending"] == 1)
        gate.open()
        held.release()
        assert second.answer().cache == "joined"
    assert warmjit.stats()["compiles"] == 1


def test_an_abandoned_compile_is_finished_and_an_abandoned_queue_is_not(warmjit, gate):
    warmjit.set(JOBS=1)
    with contextlib.ExitStack() as stack:
        send_all(stack, warmjit, [gate.kernel(1)])
        held = gate.next()
        send_all(stack, warmjit, [gate.kernel(2)])
    until(lambda: warmjit.status()["pending"] == 0)
    gate.open()
    held.release()
    until(lambda: warmjit.stats()["entries"])
    assert [warmjit.compile(gate.kernel(i)).cache for i in (1, 2)] == ["hit", "miss"]


def test_a_long_queue_does_not_hold_up_another_client(warmjit, gate, tmp_path):
    warmjit.set(JOBS=1)
    write(tmp_path / "k.cu", kernel("N").source)
    with contextlib.ExitStack() as stack:
        send_all(stack, warmjit, [gate.kernel(i) for i in range(8)])  # all from this process
        held = gate.next()
        other = warmjit.spawn("compile", "k.cu", "--arch", "sm_80", "--", gate.option, "-DN=99")
        until(lambda: warmjit.status()["queued"] == 8)
        order = []
        for _ in range(2):
            held.release()
            held = gate.next()
            order.append(held.options[-1])
        gate.open()
        held.release()
        other.communicate()
    assert "-DN=99" in order and other.returncode == 0


def test_a_joiner_from_another_directory_checks_for_itself(warmjit, gate, tmp_path):
    requests = []
    for place in "abbcc":
        write(tmp_path / place / "h.h", f"#define V {7000 + ord(place)}\n")
        requests.append(gate.kernel("V", '#include "h.h"', cwd=tmp_path / place))
    with contextlib.ExitStack() as stack:
        connections = send_all(stack, warmjit, requests[:1])
        held = gate.next()
        connections += send_all(stack, warmjit, requests[1:])
        held.release()
        together = [gate.next(), gate.next()]
        gate.open()
        for one in together:
            one.release()
        for place, connection in zip("abbcc", connections, strict=True):
            assert str(7000 + ord(place)).encode() in connection.answer().outputs["ptx"]
    assert warmjit.stats()["compiles"] == 3


def test_an_abandoned_compile_gives_way_and_lets_the_daemon_stop(warmjit, gate):
    warmjit.set(JOBS=1, JOB_GRACE="100ms")
    for wanted in (lambda: warmjit.compile(kernel(1)), warmjit.stop):
        with warmjit.send(gate.kernel(1)):
            held = gate.next()
        wanted()
        await_exit(held.pid)
