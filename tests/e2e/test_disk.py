"""The cache on a disk that is full or read-only, or that returns damaged data."""

import contextlib
import os
import random
import sqlite3
import threading

import pytest
from harness import (
    await_exit,
    bulky,
    kernel,
    needs_mounts,
    run,
    sibling,
    size_on_disk,
    until,
    write,
)

pytestmark = pytest.mark.first_use


@contextlib.contextmanager
def database(warmjit):
    with contextlib.closing(sqlite3.connect(warmjit.cache / "cache.db")) as connection, connection:
        yield connection


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE results SET data = substr(data, 1, length(data) - 3)",
        "UPDATE results SET data = (SELECT data FROM results AS r WHERE r.entry != results.entry)",
        "UPDATE manifests SET data = zeroblob(9)",
        "DELETE FROM results",
    ],
)
def test_a_damaged_entry_is_compiled_again(warmjit, damage):
    expected = [warmjit.compile(kernel(value)) for value in (1, 2)]
    warmjit.stop()
    with database(warmjit) as connection:
        connection.execute(damage)
    answer = warmjit.compile(kernel(1))
    assert (answer.cache, answer) == ("miss", expected[0])
    warmjit.stop()
    assert warmjit.compile(kernel(1)).cache == "hit"


def test_a_file_that_is_no_database_is_set_aside(warmjit):
    warmjit.cache.mkdir(mode=0o700)
    write(warmjit.cache / "cache.db", "junk" * 999)
    warmjit.compile(kernel(1))
    warmjit.stop()
    assert warmjit.compile(kernel(1)).cache == "hit"
    assert (warmjit.cache / "cache.db.damaged").read_text() == "junk" * 999


def test_a_newer_format_is_left_untouched(warmjit):
    warmjit.compile(kernel(1))
    warmjit.stop()
    with database(warmjit) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (1,)
        connection.execute("PRAGMA user_version = 99")
    before = (warmjit.cache / "cache.db").read_bytes()
    assert [warmjit.compile(kernel(2)).cache for _ in range(2)] == ["miss", "hit"]
    assert "newer warmjit" in warmjit.run("doctor", status=3).stdout
    for command in ("gc", "clear"):
        assert "newer warmjit" in warmjit.run(command, status=3).stderr
    warmjit.stop()
    assert (warmjit.cache / "cache.db").read_bytes() == before


def test_a_database_that_was_locked_at_the_start_is_taken_up_again(warmjit):
    warmjit.compile(kernel(1))
    warmjit.stop()
    with database(warmjit) as connection:
        connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        status = warmjit.status()
        assert status["trouble"] == b"database is locked"
    await_exit(status["pid"])
    assert warmjit.compile(kernel(1)).cache == "hit"


def test_a_removed_database_is_made_again(warmjit):
    warmjit.compile(kernel(1))
    pid = warmjit.status()["pid"]
    (warmjit.cache / "cache.db").unlink()
    await_exit(pid)
    assert warmjit.compile(kernel(1)).cache == "miss"
    warmjit.stop()
    assert warmjit.compile(kernel(1)).cache == "hit"


def test_verify_reports_and_repairs(warmjit):
    warmjit.set(SNAPSHOT_SIZE=0)  # an entry's size includes the time that a snapshot spared
    for value in range(3):
        warmjit.compile(kernel(value))
    assert warmjit.run("verify").stdout == "3 entries are sound.\n"
    sound = warmjit.stats()["bytes"]
    with database(warmjit) as connection:  # while the daemon has every entry in memory
        connection.execute("UPDATE results SET data = zeroblob(9) WHERE entry = 1")
        connection.execute("DELETE FROM results WHERE entry = 2")
        connection.execute("UPDATE totals SET bytes = 1 << 50")
    assert warmjit.json("verify") == {"entries": 1, "damaged": 2, "rebuilt": False}
    assert [warmjit.compile(kernel(value)).cache for value in range(3)] == ["miss", "miss", "hit"]
    assert warmjit.json("verify")["damaged"] == 0 and warmjit.stats()["bytes"] == sound


@pytest.fixture
def filled(warmjit):
    """Returns the answers to ten requests, and the path of the database that caches the answers."""
    answers = {bulky(seed): warmjit.compile(bulky(seed)) for seed in range(10)}
    warmjit.stop()
    return answers, warmjit.cache / "cache.db"


def count_hits(warmjit, answers):
    served = [warmjit.compile(request) for request in answers]
    assert served == list(answers.values())
    return sum(answer.cache == "hit" for answer in served)


def left_from_repairs(warmjit):
    return {path.name for path in warmjit.cache.glob("cache.db.*")} - {"cache.db.lock"}


def test_a_truncated_database_keeps_what_is_left(warmjit, filled):
    answers, path = filled
    os.truncate(path, path.stat().st_size - 3 * 4096 - 100)
    assert "has been rebuilt" in warmjit.run("verify").stdout
    assert 5 <= count_hits(warmjit, answers) < 10
    assert not left_from_repairs(warmjit)


def test_a_repair_that_is_cut_short_is_finished_by_the_next_daemon(warmjit, filled):
    answers, path = filled
    before = path.read_bytes()
    warmjit.run("gc", "--max-size", "100K")
    assert 0 < warmjit.stats()["entries"] < 10
    warmjit.stop()
    # The state that a daemon leaves if killed after salvaging only some of the entries.
    path.with_suffix(".db.salvage").write_bytes(before)
    assert count_hits(warmjit, answers) == 10
    assert not left_from_repairs(warmjit)


@pytest.mark.parametrize("part", ["sqlite_autoindex_entries_1", "sqlite_autoindex_manifests_1"])
def test_damage_that_shows_in_mid_run_is_mended_unasked(warmjit, filled, part):
    answers, path = filled
    with database(warmjit) as connection:
        query = "SELECT rootpage FROM sqlite_schema WHERE name = ?"
        (page,) = connection.execute(query, (part,)).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert warmjit.compile(bulky(0)) == answers[bulky(0)]
    until(lambda: "saved 10 entries" in (warmjit.cache / "daemon.log").read_text())
    assert count_hits(warmjit, answers) == 10 and warmjit.json("verify")["rebuilt"]


def test_flipped_bits_are_never_served(warmjit):
    answers = {kernel(value): warmjit.compile(kernel(value)) for value in range(3)}
    warmjit.stop()
    path, dice, hits = warmjit.cache / "cache.db", random.Random(8), 0
    sound = path.read_bytes()
    in_use = [offset for offset in range(100, len(sound)) if sound[offset]]
    for _ in range(25):
        damaged = bytearray(sound)
        for offset in dice.sample(in_use, 2):
            damaged[offset] ^= 1 << dice.randrange(8)
        path.write_bytes(damaged)
        hits += count_hits(warmjit, answers)
        warmjit.run("verify")
        count_hits(warmjit, answers)
        warmjit.stop()
        assert count_hits(warmjit, answers) == 3  # without any repair by hand
        warmjit.stop()
    assert 0 < hits < 75


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE lookups SET digest = randomblob(length(digest))",
        "UPDATE toolchains SET files = substr(files, 1, 100) || randomblob(length(files) - 100)",
    ],
)
def test_a_damaged_digest_loses_no_entry(warmjit, toolkit, damage):
    request = kernel(
        1, "#include <nv/target>", options=("-arch=sm_80", f"-I{toolkit}/include/cccl")
    )
    assert warmjit.compile(request).status == 0
    warmjit.stop()
    with database(warmjit) as connection:
        assert connection.execute(damage).rowcount
    assert warmjit.compile(request).cache == "hit"


def test_ten_times_the_limit_keeps_the_files_within_it(warmjit, tmp_path):
    limit, done, sizes, outcomes = 1 << 20, threading.Event(), [], []
    warmjit.set(MAX_SIZE=limit)
    expected = warmjit.compile(kernel(1))

    def read():
        while not done.wait(0.001):
            sizes.append(size_on_disk(warmjit.cache))
            outcomes.append(warmjit.compile(kernel(1)))

    reader = threading.Thread(target=read)
    reader.start()
    try:
        written = 0
        for seed in range(10**6):
            noise = random.Random(seed).randbytes(90_000).hex()
            assert warmjit.compile(kernel(1, f"#warning {noise}")).cache == "miss"
            written += max(entry["bytes"] for entry in warmjit.ask("list", {"limit": 2})["entries"])
            if written > 10 * limit:
                break
    finally:
        done.set()
        reader.join()
    assert limit / 2 < max(sizes) <= limit
    assert all((answer.cache, answer) == ("hit", expected) for answer in outcomes)


def in_own_mounts(warmjit, script):
    """Runs a script in which `compile N` prints the outcome, and checks the code."""
    write(warmjit.directory / "k.cu", kernel("N").source)
    prologue = """compile() {
            "$0" compile k.cu --arch compute_80 -DN=700$1 -o k.ptx --json | grep '"cache"'
            grep -q 700$1 k.ptx
        }
        trap '"$0" stop || true' EXIT; mkdir -m 700 cache
    """
    command = ("unshare", "-m", "sh", "-ec", prologue + script, warmjit.program)
    said = run(*command, cwd=warmjit.directory, env=warmjit.env)
    return [line.split('"')[3] for line in said.splitlines() if '"cache"' in line], said


@needs_mounts
def test_a_full_disk(warmjit):
    outcomes, said = in_own_mounts(
        warmjit,
        """mount -t tmpfs -o size=1m,mode=700 none cache
        compile 1; "$0" stop; "$0" start; cat /dev/zero >cache/filler 2>/dev/null || true
        compile 2; compile 2; compile 1; "$0" status
        rm cache/filler; compile 3; "$0" stop; compile 3; compile 1; "$0" verify""",
    )
    assert outcomes == ["miss", "miss", "hit", "hit", "miss", "hit", "hit"]
    assert "disk is full" in said and "rebuilt" not in said


@needs_mounts
def test_a_disk_that_is_full_from_the_start(warmjit):
    script = """mount -t tmpfs -o size=4k,mode=700 none cache
        cat /dev/zero >cache/filler 2>/dev/null || true; compile 1; compile 1"""
    assert in_own_mounts(warmjit, script)[0] == ["miss", "hit"]


@needs_mounts
def test_a_daemon_that_starts_on_a_full_disk_serves_what_is_there(warmjit):
    script = """mount -t tmpfs -o size=1m,mode=700 none cache
        compile 1; "$0" stop; cat /dev/zero >cache/filler 2>/dev/null || true
        compile 1; rm cache/filler; compile 2; "$0" stop; compile 2"""
    assert in_own_mounts(warmjit, script)[0] == ["miss", "hit", "miss", "hit"]


@needs_mounts
def test_clear_needs_no_room_and_gc_says_that_it_does(warmjit):
    outcomes, said = in_own_mounts(
        warmjit,
        """mount -t tmpfs -o size=1m,mode=700 none cache
        compile 1; "$0" stop; "$0" start; cat /dev/zero >cache/filler 2>/dev/null || true
        "$0" gc --older-than 0s 2>&1 || true; "$0" clear; compile 1""",
    )
    assert "disk is full; 'warmjit clear' needs no room" in said
    assert "Removed 1 entry" in said and outcomes == ["miss", "miss"]


@needs_mounts
def test_a_read_only_cache(warmjit):
    script = """compile 1; "$0" stop; mount --bind -o ro cache cache
        compile 2; compile 2; "$0" stop; umount -l cache; compile 1"""
    assert in_own_mounts(warmjit, script)[0] == ["miss", "miss", "hit", "hit"]


def test_a_quota_on_file_size(warmjit):
    """Under a hard limit, which the daemon cannot lift, writes fail as if past a quota."""
    warmjit.start_under("fsize=150000")
    for seed in range(8):
        assert [warmjit.compile(bulky(seed)).cache for _ in range(2)] == ["miss", "hit"]
    assert warmjit.status()["trouble"]
    warmjit.stop()
    assert warmjit.json("verify")["damaged"] == 0


def test_a_small_write_does_not_hide_that_results_are_refused(warmjit):
    warmjit.start_under("fsize=300000")
    too_large = bulky(1, count=60000)
    warmjit.compile(too_large)
    assert warmjit.json("stats")["entries"] == 0  # which also saves the counters
    assert warmjit.status()["trouble"] == b"disk I/O error"

    warmjit.compile(kernel(1))
    assert warmjit.json("stats")["entries"] == 1
    assert warmjit.status()["trouble"] is None

    warmjit.compile(sibling(too_large, "again"))
    assert warmjit.json("stats")["entries"] == 1
    assert "disk I/O error" in warmjit.run("doctor", status=3).stdout


@pytest.mark.parametrize("cause", ["disk I/O error", "too large", "newer warmjit"])
def test_the_user_is_told_once_that_results_are_not_saved(warmjit, tmp_path, cause):
    if cause == "disk I/O error":
        warmjit.start_under("fsize=150000")
    elif cause == "too large":
        warmjit.set(MAX_SIZE="10K")
    else:
        warmjit.cache.mkdir(mode=0o700)
        with database(warmjit) as connection:
            connection.execute("PRAGMA user_version = 99")
    said = ""
    for seed in range(8):
        write(tmp_path / "k.cu", bulky(seed).source)
        said += warmjit.run("compile", "k.cu", "--arch", "sm_80", "-o", "out").stderr
    (warning,) = [line for line in said.splitlines() if "not being saved" in line]
    assert cause in warning
