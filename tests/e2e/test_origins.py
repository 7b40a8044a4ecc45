"""Tests that each entry records its origin, and is never wrongly marked as compiled here."""

import contextlib
import shutil
import sqlite3

import pytest
from harness import ROOT, kernel, until
from scene import ENTRIES, ask_triton

# How releases 0.1 and 0.2 replace an entry. The new row gets the id of the old row.
OLD_RELEASE_REPLACES_ENTRY = """
    CREATE TEMP TABLE old AS SELECT * FROM entries JOIN results ON entry = id;
    CREATE TEMP TABLE old_manifests AS SELECT * FROM manifests;
    DELETE FROM entries;
    INSERT INTO manifests SELECT * FROM old_manifests;
    INSERT INTO entries SELECT NULL, key, manifest, name, source, recipe, size, compile_time,
        created, used, hits FROM old;
    INSERT INTO results SELECT last_insert_rowid(), seal, data FROM old;
"""


def origins(warmjit):
    return sorted(entry["origin"] for entry in warmjit.json("ls"))


def edit_database(warmjit, script):
    with contextlib.closing(sqlite3.connect(warmjit.cache / "cache.db")) as database:
        database.executescript(script)


@pytest.mark.parametrize("origin", ["imported", "bundle", "remote"])
def test_an_entry_from_another_node_keeps_its_origin(warmjit, node, tmp_path, origin):
    remote = f"file://{tmp_path}/shared"
    warmjit.compile(kernel(1), remote=remote)
    until(lambda: warmjit.stats()["remote_stores"])
    warmjit.run("export", "one.wjb")
    assert origins(warmjit) == ["compiled"]

    other = node()
    fields = {"bundle": {"bundles": [str(tmp_path / "one.wjb")]}, "remote": {"remote": remote}}
    if origin == "imported":
        other.run("import", "one.wjb")
    assert other.compile(kernel(1), **fields.get(origin, {})).cache == "hit"
    other.stop()
    assert other.compile(kernel(1)).cache == "hit"
    assert origins(other) == [origin]


def test_an_import_leaves_the_origin_of_an_entry_that_is_present(warmjit):
    warmjit.compile(kernel(1))
    warmjit.run("export", "one.wjb")
    assert warmjit.json("import", "one.wjb")["present"] == 1
    assert origins(warmjit) == ["compiled"]


def test_files_from_triton_are_uploaded_and_not_compiled(warmjit):
    if not (ROOT / ".deps/triton").exists():
        pytest.skip("Triton has not been fetched")
    ask_triton(warmjit)
    assert origins(warmjit) == ["uploaded"]


def test_the_entries_of_an_earlier_release_are_of_unknown_origin(node):
    warmjit = node()
    shutil.copyfile(ROOT / "tests/compat/1/cache.db", warmjit.cache / "cache.db")
    assert origins(warmjit) == ["unknown"] * ENTRIES
    warmjit.compile(kernel(1))
    assert origins(warmjit) == ["compiled"] + ["unknown"] * ENTRIES


def test_a_row_that_an_earlier_release_writes_later_inherits_no_origin(warmjit):
    warmjit.compile(kernel(1))
    assert origins(warmjit) == ["compiled"]
    warmjit.stop()
    edit_database(warmjit, OLD_RELEASE_REPLACES_ENTRY)
    assert warmjit.compile(kernel(1)).cache == "hit"
    assert origins(warmjit) == ["unknown"]


@pytest.mark.parametrize("damage", ["origin = 'compilee'", "created = created + 1"])
def test_a_damaged_origin_is_unknown(warmjit, damage):
    warmjit.compile(kernel(1))
    warmjit.stop()
    edit_database(warmjit, f"UPDATE origins SET {damage}")
    assert origins(warmjit) == ["unknown"]


def test_a_repair_keeps_origins(warmjit):
    warmjit.compile(kernel(1))
    warmjit.run("export", "one.wjb")
    warmjit.run("clear")
    warmjit.run("import", "one.wjb")
    warmjit.compile(kernel(2))
    warmjit.stop()
    (warmjit.cache / "cache.db").rename(warmjit.cache / "cache.db.salvage")
    assert origins(warmjit) == ["compiled", "imported"]
