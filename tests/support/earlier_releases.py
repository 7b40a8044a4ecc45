"""Makes a cache's entries look as if an earlier release had stored them."""

import ctypes
import hashlib
import sqlite3
from contextlib import closing

import msgpack

ZSTD = ctypes.CDLL("libzstd.so.1")
LARGEST = 4 << 20


def through(function, data, *more):
    """Returns the output of one of zstd's single-call functions for `data`."""
    out = ctypes.create_string_buffer(LARGEST)
    size = function(out, ctypes.c_size_t(LARGEST), data, ctypes.c_size_t(len(data)), *more)
    assert size > 0
    return out.raw[:size]


def aged(manifest, release="0.1"):
    """Returns the encoded manifest with the revision of `release`, and the new digest."""
    manifest = msgpack.packb(msgpack.unpackb(manifest)[:3] + {"0.1": [], "0.2": [1]}[release])
    return manifest, hashlib.sha256(manifest).digest()


def rewrite_manifests(warmjit, rewrite):
    """Replaces each stored manifest with `rewrite(encoded_manifest)`, and reseals the entry."""
    warmjit.stop()
    query = """SELECT entries.id, key, manifests.data, results.data FROM entries
        JOIN manifests ON manifests.id = manifest JOIN results ON entry = entries.id"""
    with closing(sqlite3.connect(warmjit.cache / "cache.db")) as database, database:
        for entry, key, manifest, result in database.execute(query).fetchall():
            manifest = rewrite(through(ZSTD.ZSTD_decompress, manifest))
            name = hashlib.sha256(manifest).digest()
            seal = hashlib.sha256(key + name + through(ZSTD.ZSTD_decompress, result)).digest()
            packed = through(ZSTD.ZSTD_compress, manifest, 1)
            database.execute("INSERT OR IGNORE INTO manifests VALUES (?, ?)", (name, packed))
            database.execute("UPDATE entries SET manifest = ? WHERE id = ?", (name, entry))
            database.execute("UPDATE results SET seal = ? WHERE entry = ?", (seal, entry))


def age(warmjit, release="0.1"):
    rewrite_manifests(warmjit, lambda manifest: aged(manifest, release)[0])


# The Lua scripts take and return hex, because redis-cli cannot pass arbitrary bytes.
TAKE_ENTRY = """local value = redis.call('hvals', KEYS[1])[1]
redis.call('del', KEYS[1])
return (value:gsub('.', function(byte) return ('%02x'):format(byte:byte()) end))"""
PUT_ENTRY = """local function bytes(hex)
    return (hex:gsub('..', function(pair) return string.char(tonumber(pair, 16)) end))
end
return redis.call('hset', KEYS[1], bytes(ARGV[1]), bytes(ARGV[2]))"""


def age_remote(redis):
    """Makes the entries in a Redis server look as if release 0.1 had stored them."""
    for key in redis("keys", f"warmjit:1:{'?' * 64}"):
        value = bytes.fromhex(*redis("eval", TAKE_ENTRY, "1", key))
        manifest, contents, _ = msgpack.unpackb(through(ZSTD.ZSTD_decompress, value))
        manifest, name = aged(manifest)
        seal = hashlib.sha256(bytes.fromhex(key[-64:]) + name + contents).digest()
        value = through(ZSTD.ZSTD_compress, msgpack.packb([manifest, contents, seal]), 1)
        assert redis("eval", PUT_ENTRY, "1", key, name.hex(), value.hex()) == ["1"]
