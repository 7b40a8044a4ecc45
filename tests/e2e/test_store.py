"""Which entries the store keeps and for how long, and how `explain` describes a miss."""

import contextlib
import hashlib
import random
import sqlite3
import time
from dataclasses import replace

import pytest
from containers import other_daemon
from earlier_releases import ZSTD, through
from harness import Warmjit, bulky, kernel, size_on_disk, until, write
from wire import compile_body, frame


def test_counters_are_exact_and_survive_a_restart(warmjit):
    for value in (1, 1, 2, 1):
        warmjit.compile(kernel(value))
    warmjit.stop()
    warmjit.compile(kernel(2))
    expected = {"requests": 5, "hits": 3, "misses": 2, "joined": 0, "compiles": 2, "entries": 2}
    assert warmjit.json("stats", "--zero").items() >= expected.items()
    assert not warmjit.status()["workers"]  # a hit needs no compiler
    assert warmjit.json("stats").items() >= {"requests": 0, "entries": 2}.items()
    assert sorted(entry["hits"] for entry in warmjit.json("ls")) == [1, 2]


def test_the_least_recently_used_go_first(warmjit):
    warmjit.set(MAX_SIZE="100K")
    for seed in range(12):
        warmjit.compile(bulky(seed))
        assert warmjit.compile(bulky(0)).cache == "hit"
        assert warmjit.stats()["bytes"] <= 100 << 10
    stats = warmjit.stats()
    assert stats["entries"] >= 3 and stats["entries"] + stats["evictions"] == 12
    assert [warmjit.compile(bulky(seed)).cache for seed in (11, 1)] == ["hit", "miss"]


def test_an_evicted_entry_leaves_nothing_in_memory(warmjit):
    def left_after(value):
        warmjit.compile(kernel(value))
        assert warmjit.json("gc", "--older-than", "0s")["removed_entries"] == 1
        return warmjit.status()["index_bytes"]

    assert left_after(1) == left_after(2)


def test_a_limit_that_lacks_its_unit_empties_no_cache(warmjit):
    warmjit.compile(kernel(1))
    for command in ("gc", "start"):
        for limit in ("0", "10"):
            said = warmjit.run(command, status=2, env={"WARMJIT_MAX_SIZE": limit}).stderr
            assert f'WARMJIT_MAX_SIZE is "{limit}"; expected 1K or more' in said
        warmjit.stop()
    assert warmjit.compile(kernel(1)).cache == "hit"


def test_a_lower_limit_applies_at_once_and_a_large_result_evicts_nothing(warmjit):
    warmjit.compile(bulky(1))
    warmjit.compile(kernel(1))
    warmjit.stop()
    warmjit.set(MAX_SIZE="10K")
    assert [entry["name"] for entry in warmjit.json("ls")] == ["k.cu"]
    assert warmjit.compile(bulky(2)).status == 0
    assert [entry["name"] for entry in warmjit.json("ls")] == ["k.cu"]


def test_gc_and_clear(warmjit):
    for seed in range(6):
        warmjit.compile(bulky(seed))
    warmjit.compile(kernel("undefined"))
    assert warmjit.json("gc", "--older-than", "1d")["removed_entries"] == 0
    size = (warmjit.cache / "cache.db").stat().st_size
    half = warmjit.stats()["bytes"] * 0.55
    assert warmjit.json("gc", "--max-size", str(half))["entries"] == 3
    assert (warmjit.cache / "cache.db").stat().st_size < size
    assert [entry["name"] for entry in warmjit.json("ls", "-n", "2")] == ["5.cu", "4.cu"]
    assert "Removed 3 entries" in warmjit.run("clear").stdout
    assert warmjit.stats().items() >= {"entries": 0, "bytes": 0, "compiles": 7}.items()
    assert [warmjit.compile(r).cache for r in (bulky(5), kernel("undefined"))] == ["miss"] * 2
    assert warmjit.json("gc", "--older-than", "0s")["removed_entries"] == 1


def test_a_large_source(warmjit, installed):
    request = kernel(1, "// padding\n" * 500_000)
    expected = installed.compile(request)
    assert [(a.cache, a) for a in map(warmjit.compile, [request] * 2)] == [
        ("miss", expected),
        ("hit", expected),
    ]


def test_explain(warmjit, releases, tmp_path):
    header = write(tmp_path / "late/x.h", "")
    paths = ("-arch=sm_80", "-Iearly", "-Ilate")
    request = kernel("N", "#include <x.h>", options=(*paths, "-DN=3"), cwd=tmp_path)

    def why(library=None, **changes):
        nonlocal request
        request = replace(request, **changes)
        assert warmjit.compile(request, library).cache == "miss"
        return warmjit.reason()

    assert why().startswith("new")
    header.write_text("//\n")
    assert why() == "header late/x.h changed"
    warmjit.stop()
    write(tmp_path / "early/x.h", "")
    assert why() == "header early/x.h now exists"
    assert why(options=(*paths, "-DN=4")) == "-DN=4 was -DN=3"
    assert why(options=("-DN=4", *paths)) == "the options are in another order"
    assert why(source=request.source + "\n") == "the source changed"
    assert why(name="new.cu") == "the name was k.cu"
    assert why(headers=(("m.h", "1"),)) == "in-memory header m.h was added"
    assert why(headers=(("m.h", "2"),)) == "in-memory header m.h changed"
    assert why(expressions=("k",)) == "name expression k was added"
    assert why(releases("12.9").path).startswith("another compiler: NVRTC 12.9 was NVRTC ")
    lines = warmjit.run("explain", "-n", "2").stdout.splitlines()
    assert len(lines) == 2 and "new.cu: another compiler" in lines[0]


def test_a_large_limit_holds_for_a_daemon_that_is_started_without_one(warmjit):
    for setting, gibibytes in (("20G", 20), ("", 20), ("1G", 1), ("", 5)):
        warmjit.set(MAX_SIZE=setting)
        assert warmjit.stats()["max_size"] == gibibytes << 30
        warmjit.stop()


def multiply_entries(warmjit, doublings, size="size"):
    """Doubles the entries repeatedly. The copies have random keys, were last used long ago, and
    claim to have `size` bytes."""
    warmjit.stop()
    columns = f"manifest, name, source, recipe, {size}, compile_time, created, 1, hits"
    with contextlib.closing(sqlite3.connect(warmjit.cache / "cache.db")) as database, database:
        for _ in range(doublings):
            database.execute(
                f"INSERT INTO entries SELECT NULL, randomblob(32), {columns} FROM entries"
            )


@pytest.mark.parametrize(
    ("work", "body", "field", "count"),
    [
        ("gc", {"older_than_ns": 10**15}, "removed_entries", 2047),
        ("clear", {}, "removed_entries", 2048),
        ("verify", {}, "damaged", 2047),  # the copies have no results
    ],
)
def test_a_hit_from_disk_overtakes_long_work_on_the_store(warmjit, work, body, field, count):
    warmjit.compile(kernel(1))
    multiply_entries(warmjit, 11, size=4 << 20)  # far more than `clear` removes in one step
    warmjit.compile(kernel("undefined"))  # so that the compiler's files have been checked
    with warmjit.connect() as connection:
        request = compile_body(kernel(1), warmjit.library)
        connection.socket.sendall(frame(work, 1, body) + frame("compile", 2, request))
        assert connection.reply().get("cache") == "hit"
        assert connection.reply()[field] == count


def test_a_hit_from_disk_does_not_wait_for_a_write(warmjit):
    warmjit.compile(kernel(1))
    warmjit.stop()
    warmjit.compile(kernel(2))
    warmjit.stats()  # after which the daemon has nothing left to write
    with contextlib.closing(sqlite3.connect(warmjit.cache / "cache.db")) as other_daemon:
        other_daemon.execute("BEGIN IMMEDIATE")
        with warmjit.connect() as connection:
            request = compile_body(kernel(1), warmjit.library)
            connection.socket.sendall(frame("clear", 1, {}) + frame("compile", 2, request))
            assert connection.reply().get("cache") == "hit"
            other_daemon.rollback()
            assert connection.reply()["removed_entries"] == 2


def test_a_stop_waits_for_long_work_on_the_store(warmjit):
    warmjit.compile(kernel(1))
    multiply_entries(warmjit, 11)
    with warmjit.connect() as connection:
        connection.socket.sendall(frame("clear", 1, {}) + frame("stop", 2, {}))
        assert connection.reply()["removed_entries"] == 2048


def test_a_much_lower_limit_is_reached_with_no_request(warmjit):
    warmjit.compile(kernel(1))
    multiply_entries(warmjit, 9)
    warmjit.set(MAX_SIZE="10K")
    until(lambda: warmjit.stats()["bytes"] <= 10240)
    assert warmjit.compile(kernel(1)).cache == "hit"


def rows_in(warmjit, *tables):
    with contextlib.closing(sqlite3.connect(warmjit.cache / "cache.db")) as database:
        return [database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables]


def test_clear_leaves_no_row_and_later_entries_are_accounted_for(warmjit):
    tables = ("entries", "results", "manifests", "origins")
    warmjit.compile(bulky(1))
    multiply_entries(warmjit, 11)
    size = (warmjit.cache / "cache.db").stat().st_size
    assert warmjit.json("clear").items() >= {"removed_entries": 2048, "bytes": 0}.items()
    assert rows_in(warmjit, *tables) == [0, 0, 0, 0]
    assert (warmjit.cache / "cache.db").stat().st_size < size / 8
    assert warmjit.compile(bulky(1)).cache == "miss"
    assert warmjit.json("verify") == {"entries": 1, "damaged": 0, "rebuilt": False}
    assert warmjit.json("gc", "--older-than", "0s").items() >= {"entries": 0, "bytes": 0}.items()
    assert rows_in(warmjit, *tables) == [0, 0, 0, 0]


def test_an_entry_keeps_the_manifest_of_the_entry_that_it_evicts(warmjit):
    warmjit.compile(bulky(1))
    limit = warmjit.stats()["bytes"] * 3 // 2
    warmjit.stop()
    warmjit.set(MAX_SIZE=limit)
    warmjit.compile(bulky(2))
    warmjit.stop()
    assert rows_in(warmjit, "entries", "manifests") == [1, 1]
    assert warmjit.compile(bulky(2)).cache == "hit"


@pytest.fixture(scope="module")
def long_bundle(build, tmp_path_factory, installed):
    """A bundle of 3,000 entries, which is several batches."""
    maker = Warmjit(build, tmp_path_factory.mktemp("long"), installed.path)
    maker.compile(kernel(1))
    maker.stop()
    with contextlib.closing(sqlite3.connect(maker.cache / "cache.db")) as database, database:
        query = "SELECT manifest, data FROM entries JOIN results ON entry = id"
        manifest, packed = database.execute(query).fetchone()
        result = through(ZSTD.ZSTD_decompress, packed)
        columns = "manifest, name, source, recipe, size, compile_time, created, used, hits"
        for row in range(2, 3001):
            key = random.Random(row).randbytes(32)
            seal = hashlib.sha256(key + manifest + result).digest()
            database.execute(
                f"INSERT INTO entries SELECT ?, ?, {columns} FROM entries WHERE id = 1", (row, key)
            )
            database.execute("INSERT INTO results VALUES (?, ?, ?)", (row, seal, packed))
    totals = maker.json("export", "long.wjb")
    maker.close()
    assert totals["entries"] == 3000
    return maker.directory / "long.wjb"


def test_a_long_import_adds_every_entry_once(warmjit, long_bundle):
    assert warmjit.json("import", long_bundle) == {"added": 3000, "present": 0, "evicted": 0}
    assert warmjit.json("import", long_bundle) == {"added": 0, "present": 3000, "evicted": 0}
    assert warmjit.json("verify") == {"entries": 3000, "damaged": 0, "rebuilt": False}
    assert warmjit.compile(kernel(1)).cache == "hit"


def test_a_long_import_keeps_the_files_within_the_limit(warmjit, long_bundle):
    limit, sizes = 4 << 20, []
    warmjit.set(MAX_SIZE=limit)
    warmjit.run("start")
    with warmjit.spawn("import", long_bundle) as importing:
        while importing.poll() is None:
            sizes.append(size_on_disk(warmjit.cache))
            time.sleep(0.001)
    stats = warmjit.stats()
    assert stats["entries"] + stats["evictions"] == 3000
    assert limit / 2 < max(sizes) <= limit


def test_an_import_that_runs_out_of_disk_leaves_a_sound_cache(warmjit, long_bundle):
    warmjit.start_under("fsize=2000000")
    assert "cannot write to the cache" in warmjit.run("import", long_bundle, status=3).stderr
    warmjit.stop()
    kept = warmjit.json("verify")
    assert kept["damaged"] == 0 and not kept["rebuilt"] and kept["entries"] < 3000
    assert warmjit.json("import", long_bundle)["added"] == 3000 - kept["entries"]


def test_clear_succeeds_while_another_daemon_adds_entries(warmjit, long_bundle):
    job = other_daemon(warmjit)
    for _ in range(6):
        with job.spawn("import", long_bundle) as importer:
            while importer.poll() is None:
                warmjit.run("clear")
        assert importer.returncode == 0
    assert warmjit.json("verify")["damaged"] == 0
