"""Tests the limits in docs/reference/limits.md, and running out of descriptors and watches."""

import contextlib
import os
import re
import signal
import sqlite3
import struct
import subprocess
import time
from pathlib import Path

import pytest
from harness import kernel, until, write
from wire import RefusedError, compile_body, frame

COMPILE = ("compile", "k.cu", "--arch", "sm_80")


def padded(size, value=1):
    return kernel(value, ("//" + " " * 1021 + "\n") * (size // 1024))


def test_a_source_of_64_mb_works(warmjit, tmp_path):
    write(tmp_path / "k.cu", padded(64 << 20).source)
    assert [warmjit.json(*COMPILE)["cache"] for _ in range(2)] == ["miss", "hit"]


def test_a_longer_source_is_refused_by_the_library_and_by_the_daemon(warmjit):
    source = b" " * (256 << 20) + b"\n"
    said = warmjit.run("compile", "-", "--arch", "sm_80", stdin=source, status=2).stderr
    assert "limit of 256 MiB" in said
    warmjit.run("status", status=3)
    with pytest.raises(RefusedError, match="limit of 256 MiB"):
        warmjit.compile(kernel(1), source=source)


def test_a_file_without_end_is_not_read_to_it(warmjit):
    with subprocess.Popen(["head", "-c300M", "/dev/zero"], stdout=subprocess.PIPE) as feed:
        said = warmjit.spawn("hipify", "-", stdin=feed.stdout).communicate()[1]
        assert b"standard input is over the limit of 256 MiB" in said
        assert feed.stdout.read(1)


def test_a_file_over_its_limit_is_refused_unread(warmjit, tmp_path):
    os.truncate(write(tmp_path / "dump", ""), (1 << 30) + 1)
    for command, limit in {"compile": "256 MiB", "link": "1 GiB"}.items():
        said = warmjit.run(command, "dump", "--arch", "sm_80", status=2).stderr
        assert said == f"warmjit: dump is over the limit of {limit}\n"


def test_a_recording_over_the_limit_is_refused_unread(warmjit, tmp_path):
    write(tmp_path / "k.cu", kernel(1).source)
    warmjit.run(*COMPILE, env={"WARMJIT_RECORD": str(tmp_path / "recording")})
    (recorded,) = (tmp_path / "recording").glob("*.wjr")
    os.truncate(recorded, 1 << 40)
    assert "over the limit of 1 GiB" in warmjit.run("warm", "recording", status=1).stderr


def test_too_many_options(warmjit):
    with pytest.raises(RefusedError, match=r'"options" has more than the limit of 65536'):
        warmjit.compile(kernel(1, options=("-w",) * 65537))


def test_a_list_too_long_for_one_reply_says_how_to_get_a_shorter(warmjit):
    warmjit.compile(kernel(1, options=("-arch=sm_80", *("-w",) * 511)))
    warmjit.stop()
    columns = "manifest, name, source, recipe, size, compile_time, created, used, hits"
    copy = f"INSERT INTO entries SELECT NULL, randomblob(32), {columns} FROM entries"
    with contextlib.closing(sqlite3.connect(warmjit.cache / "cache.db")) as database, database:
        for _ in range(13):
            database.execute(copy)
    said = warmjit.run("ls", status=2).stderr
    assert said == "warmjit: there are too many entries to list at once; ask for fewer with -n\n"
    assert len(warmjit.json("ls", "-n", "3")) == 3


def test_a_full_queue_hands_back_and_goes_on(warmjit, gate, linker):
    unit = compile_body(gate.kernel(1), warmjit.library)
    link = {"compiler": "nvjitlink", "library": bytes(linker), "cwd": "/"}
    with warmjit.connect() as greedy:
        greedy.send("link", link | {"inputs": [{"compile": unit}] * 16384})
        held = gate.next()
        with pytest.raises(RefusedError, match="limit of 16384 requests") as refusal:
            warmjit.compile(kernel(2))
        assert refusal.value.kind == "handback"
    gate.open()
    held.release()
    until(lambda: not warmjit.status()["pending"])
    assert warmjit.compile(kernel(2)).cache == "miss"


def test_a_burst_of_requests_takes_turns_with_other_clients(warmjit):
    warmjit.compile(kernel(1))
    pid, request = warmjit.status()["pid"], compile_body(kernel(1), warmjit.library)
    with warmjit.connect() as modest, warmjit.connect() as greedy:
        assert greedy.ask("compile", request)["cache"] == "hit"
        os.kill(pid, signal.SIGSTOP)  # so that the daemon finds all the requests at once
        try:
            greedy.socket.sendall(b"".join(frame("compile", n, request) for n in range(1, 201)))
            modest.send("stats", {})
        finally:
            os.kill(pid, signal.SIGCONT)
        assert modest.reply()["requests"] < 100
        assert [greedy.reply()["cache"] for _ in range(200)] == ["hit"] * 200


def time_slice_of(pid):
    """Returns the process's time slice in nanoseconds, or None if the kernel does not say."""
    path = Path(f"/proc/{pid}/sched")
    found = path.exists() and re.search(r"^se\.slice\s*:\s*(\d+)", path.read_text(), re.MULTILINE)
    return int(found[1]) if found else None


def test_compilers_do_not_inherit_the_short_time_slice_of_the_daemon(warmjit):
    warmjit.compile(kernel(1))
    status = warmjit.status()
    worker = status["workers"][0]["pid"]
    assert os.sched_getscheduler(worker) == os.sched_getscheduler(0)
    assert time_slice_of(worker) == time_slice_of(os.getpid())
    if os.sched_getscheduler(status["pid"]) & os.SCHED_RESET_ON_FORK:  # from Linux 6.12 on
        assert time_slice_of(status["pid"]) in (100_000, None)


def mapped_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[0]) * 4096


def test_a_claimed_length_allocates_nothing(warmjit):
    pid = warmjit.status()["pid"]
    before = mapped_bytes(pid)
    with contextlib.ExitStack() as stack:
        for _ in range(16):
            connection = stack.enter_context(warmjit.connect())
            connection.socket.sendall(struct.pack(">I", 1 << 30) + b"\x93" * 100)
        warmjit.status()
        assert mapped_bytes(pid) - before < 1 << 30


def test_large_frames_take_turns_and_one_that_stalls_loses_its_own(warmjit):
    whole = frame("compile", 1, compile_body(padded(40 << 20), warmjit.library))
    with warmjit.connect() as stalled, warmjit.connect() as next_in_line:
        stalled.socket.sendall(whole[:-1])
        assert warmjit.compile(kernel(2)).cache == "miss"
        next_in_line.socket.sendall(whole)
        assert next_in_line.answer().cache == "miss"
        stalled.socket.sendall(whole[-1:])
        assert stalled.answer().cache == "hit"


@pytest.mark.parametrize(
    ("sizes", "other"), [([85 << 20], 2 << 20), ([28 << 20] * 3, 200 << 10)], ids=["one", "three"]
)
def test_long_compiles_of_large_sources_hold_up_no_other_client(warmjit, gate, sizes, other):
    request = compile_body(padded(other), warmjit.library)
    assert warmjit.ask("compile", request)["cache"] == "miss"
    options = ["-arch=sm_80", gate.option]
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(warmjit.send(padded(s), options=options)) for s in sizes]
        held = gate.next()
        until(lambda: warmjit.status()["pending"] == len(sizes))
        # This connection already has a request outstanding.
        with warmjit.send(kernel(3), options=options) as batch:
            batch.send("compile", request)
            assert batch.answer().cache == "hit"
        gate.open()
        held.release()
        assert [client.answer().status for client in slow] == [0] * len(sizes)


def test_results_leave_memory_to_make_room_for_large_requests(warmjit, gate):
    tables = [kernel(1, f"__device__ int table[1 << 20] = {{{n}}};\n") for n in range(1, 6)]
    assert [warmjit.compile(table).cache for table in tables] == ["miss"] * 5
    assert warmjit.status()["index_bytes"] > 20 << 20
    options = ["-arch=sm_80", gate.option]
    with contextlib.ExitStack() as stack:
        slow = [stack.enter_context(warmjit.send(padded(25 << 20), options=options)) for _ in "ab"]
        held = gate.next()
        until(lambda: warmjit.status()["index_bytes"] <= 16 << 20)
        assert warmjit.compile(tables[0]).cache == "hit"
        gate.open()
        held.release()
        assert [client.answer().status for client in slow] == [0, 0]


def test_with_few_descriptors_clients_take_turns(warmjit, tmp_path):
    warmjit.set(JOBS=2)
    warmjit.start_under("nofile=64")
    write(tmp_path / "k.cu", kernel("V", '#include "h.h"').source)
    write(tmp_path / "h.h", "#define V N\n")
    with contextlib.ExitStack() as stack:
        for _ in range(70):
            stack.enter_context(warmjit.connect(greet=False))
        ranks = [warmjit.spawn(*COMPILE, f"-DN={rank % 3}", "--json") for rank in range(40)]
        said = [rank.communicate() for rank in ranks]
    assert all(b'"ok": true' in out and not err for out, err in said), said
    assert warmjit.stats()["compiles"] == 3


def test_clients_that_wait_for_a_descriptor_outlast_their_patience(warmjit, gate, tmp_path):
    warmjit.start_under("nofile=64")
    write(tmp_path / "k.cu", kernel(2).source)
    body = compile_body(gate.kernel(1), warmjit.library)
    with contextlib.ExitStack() as stack:
        for _ in range(20):
            client = stack.enter_context(warmjit.connect(greet=False))
            client.socket.sendall(frame("hello", 0, {"protocol": 1}) + frame("compile", 1, body))
        held = gate.next()
        env = {"WARMJIT_PATIENCE": "2s"}
        late = [warmjit.spawn(*command, env=env) for command in (COMPILE, ["stats"])]
        with pytest.raises(subprocess.TimeoutExpired):
            late[0].wait(3.5)
        assert late[1].poll() is None
        gate.open()
        held.release()
        assert [(each.communicate()[1], each.returncode) for each in late] == [(b"", 0)] * 2


@pytest.mark.parametrize("limit", ["max_inotify_watches=12", "max_inotify_instances=0"])
def test_with_few_watches_hits_are_slower_and_never_stale(warmjit, tmp_path, limit):
    name, value = limit.split("=")
    script = f'echo {value} >/proc/sys/user/{name} && exec "$@"'
    limited = ["unshare", "--user", "--map-current-user", "sh", "-c", script, "sh"]
    if subprocess.run([*limited, "true"]).returncode != 0:
        pytest.skip("this user may not make a user namespace with limits of its own")
    subprocess.run([*limited, warmjit.program, "start"], env=warmjit.env, check=True)
    headers = [write(tmp_path / f"h{n}.h", "") for n in range(20)]
    includes = "".join(f'#include "{header}"\n' for header in headers)
    request = kernel("V", includes)
    for number in (7001, 7002):
        write(headers[-1], f"#define V {number}\n")
        answer = warmjit.compile(request)
        assert answer.cache == "miss" and b"%d" % number in answer.outputs["ptx"]
        assert warmjit.compile(request).cache == "hit"
        checks = warmjit.stats()["path_checks"]
        assert warmjit.compile(request).cache == "hit"
        assert warmjit.stats()["path_checks"] > checks


def watches_of(pid):
    """Returns the number of inotify watches that the kernel lists for the process."""
    count = 0
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            count += info.read_text().count("inotify wd:")
    return count


def test_clear_gives_back_the_watches_and_later_changes_are_seen(warmjit, tmp_path):
    header = write(tmp_path / "h.h", "#define V 7001\n")
    request = kernel("V", f'#include "{header}"')
    assert [warmjit.compile(request).cache for _ in range(2)] == ["miss", "hit"]
    pid = warmjit.status()["pid"]
    assert watches_of(pid) > 1
    warmjit.run("clear")
    until(lambda: watches_of(pid) == 1)  # only the watch on the cache's notices file is left
    assert [warmjit.compile(request).cache for _ in range(2)] == ["miss", "hit"]
    assert watches_of(pid) == warmjit.status()["watches"] > 1
    write(header, "#define V 7002\n")
    assert b"7002" in warmjit.compile(request).outputs["ptx"]


@pytest.mark.slow
def test_a_hit_with_very_many_paths_checks_only_those_that_have_changed(warmjit, tmp_path):
    warmjit.set(SNAPSHOT_SIZE=0)
    folders = [tmp_path / f"i{n}" for n in range(340)]
    for n, folder in enumerate(folders):
        folder.mkdir()
        write(tmp_path / f"last/h{n}.h", "#define V 7001\n" * (n == 0))
    includes = "".join(f"#include <h{n}.h>\n" for n in range(len(folders)))
    options = ("-arch=sm_80", *(f"-I{folder}" for folder in [*folders, tmp_path / "last"]))
    request = kernel("V", includes, options=options)
    assert [warmjit.compile(request).cache for _ in range(2)] == ["miss", "hit"]
    checks = warmjit.stats()["path_checks"]
    assert checks > 110_000
    time.sleep(1.2)  # the daemon's housekeeping runs twice a second
    write(tmp_path / "last/h5.h", "")
    assert warmjit.compile(request).cache == "hit"
    assert 0 < warmjit.stats()["path_checks"] - checks < 2000
    write(folders[7] / "h0.h", "#define V 7002\n")
    assert b"7002" in warmjit.compile(request).outputs["ptx"]
