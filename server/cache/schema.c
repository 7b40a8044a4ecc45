#include "server/cache/schema.h"

/* Times are nanoseconds, since 1970 where they are dates. Digests are SHA-256. */
const char schema_sql[] =
    "BEGIN;"
    /* One row for each entry. `recipe` is the summary of entry_summary.h. */
    "CREATE TABLE entries (id INTEGER PRIMARY KEY, key BLOB NOT NULL, manifest BLOB NOT NULL,"
    "  name BLOB, source BLOB, recipe BLOB, size INTEGER, compile_time INTEGER,"
    "  created INTEGER, used INTEGER, hits INTEGER, UNIQUE (key, manifest));"
    "CREATE INDEX entries_by_use ON entries (used);"
    "CREATE INDEX entries_by_manifest ON entries (manifest);"
    "CREATE INDEX entries_by_name ON entries (name);"
    "CREATE INDEX entries_by_source ON entries (source);"
    /* `data` is result.h's map, in zstd. `seal` is a digest of key, manifest and that map. */
    "CREATE TABLE results (entry INTEGER PRIMARY KEY, seal BLOB, data BLOB);"
    /* `data` is manifest.h's encoding, in zstd. `id` is the digest of that encoding. */
    "CREATE TABLE manifests (id BLOB PRIMARY KEY, data BLOB);"
    /* See saved_digests.h. */
    "CREATE TABLE lookups (path BLOB PRIMARY KEY, device INTEGER, inode INTEGER, size INTEGER,"
    "  mtime INTEGER, ctime INTEGER, digest BLOB);"
    /* What a worker has reported about each compiler, with a digest of the report as `version`. */
    "CREATE TABLE toolchains (spec BLOB PRIMARY KEY, version BLOB, files BLOB);"
    /* See explain.h. */
    "CREATE TABLE misses (id INTEGER PRIMARY KEY, time INTEGER, name BLOB, reason BLOB);"
    /* The counters of counters.h; and max_size, for db_settle_size_limit(). */
    "CREATE TABLE counters (name BLOB PRIMARY KEY, value INTEGER) WITHOUT ROWID;"

    /* Triggers keep the totals up to date, and remove an entry's result and unused manifest. */
    "CREATE TABLE totals (entries INTEGER, bytes INTEGER);"
    "INSERT INTO totals VALUES (0, 0);"
    "CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN"
    "  UPDATE totals SET entries = entries + 1, bytes = bytes + new.size; END;"
    "CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN"
    "  UPDATE totals SET entries = entries - 1, bytes = bytes - old.size;"
    "  DELETE FROM results WHERE entry = old.id;"
    "  DELETE FROM manifests WHERE id = old.manifest"
    "    AND NOT EXISTS (SELECT 1 FROM entries WHERE manifest = old.manifest); END;"
    "CREATE TRIGGER manifest_added AFTER INSERT ON manifests BEGIN"
    "  UPDATE totals SET bytes = bytes + length(new.data); END;"
    "CREATE TRIGGER manifest_removed AFTER DELETE ON manifests BEGIN"
    "  UPDATE totals SET bytes = bytes - length(old.data); END;"
    "PRAGMA user_version = 1;"
    "COMMIT;";
