#include "server/cache/database.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/alloc.h"
#include "server/base/log.h"
#include "server/base/table.h"

enum { SCHEMA_VERSION = 1 };

/* Times are nanoseconds, since 1970 where they are dates. Digests are SHA-256. */
static const char schema[] =
    "BEGIN;"
    /* One row for each way in which a request has been compiled. `recipe` is for explain.c. */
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
    "CREATE TABLE lookups (path BLOB PRIMARY KEY, device INTEGER, inode INTEGER, size INTEGER,"
    "  mtime INTEGER, ctime INTEGER, digest BLOB);"
    /* `files` is a stamped manifest of the compiler's own libraries. */
    "CREATE TABLE toolchains (spec BLOB PRIMARY KEY, version BLOB, files BLOB);"
    "CREATE TABLE misses (id INTEGER PRIMARY KEY, time INTEGER, name BLOB, reason BLOB);"
    "CREATE TABLE counters (name BLOB PRIMARY KEY, value INTEGER) WITHOUT ROWID;"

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

/* With a write-ahead log, NORMAL may lose the last commits in a power cut but never the file. The
 * log needs shared memory and locks that network file systems do not keep. */
#define EVERYWHERE "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = NORMAL;"
static const char local_settings[] =
    EVERYWHERE "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 1048576;"
               "PRAGMA wal_autocheckpoint = 256;";
static const char network_settings[] = EVERYWHERE "PRAGMA journal_mode = TRUNCATE;";

struct prepared {
    struct table_entry entry;
    const char *sql; /* the address is the key */
    sqlite3_stmt *statement;
};

static struct {
    sqlite3 *handle;
    struct table prepared;
    bool in_transaction;
    bool failed; /* in this transaction */
    int last_logged;
    _Atomic(const char *) trouble;
    bool in_memory;
} db;

static void note_failure(int code)
{
    db.failed = true;
    if (!db.in_memory)
        db.trouble = sqlite3_errstr(code);
    if (code != db.last_logged)
        log_line("cache database: %s", sqlite3_errmsg(db.handle));
    db.last_logged = code;
}

static int read_version(int *version)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(db.handle, "PRAGMA user_version", -1, &statement, NULL);
    if (code == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW)
        *version = sqlite3_column_int(statement, 0);
    return code == SQLITE_OK ? sqlite3_finalize(statement) : code;
}

/* Returns SQLITE_FORMAT for a file from a later release. */
static int try_open(const char *path, bool local)
{
    int version = 0;
    int code = sqlite3_open_v2(path, &db.handle,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                               local ? NULL : "unix-none");
    if (code == SQLITE_OK) {
        sqlite3_busy_timeout(db.handle, 1000);
        code = read_version(&version);
    }
    if (code == SQLITE_OK && version > SCHEMA_VERSION)
        code = SQLITE_FORMAT;
    if (code == SQLITE_OK)
        code = sqlite3_exec(db.handle, local ? local_settings : network_settings, NULL, NULL, NULL);
    if (code == SQLITE_OK && version == 0)
        code = sqlite3_exec(db.handle, schema, NULL, NULL, NULL);
    if (code != SQLITE_OK)
        db_close();
    return code;
}

static int open_file(const char *path, bool local)
{
    /* SQLite would create it readable by all, and it holds the user's code. */
    int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    return try_open(path, local);
}

static void set_aside(const char *path)
{
    char *aside = xformat("%s.damaged", path);
    log_line("%s is damaged; keeping it as %s and starting an empty cache", path, aside);
    rename(path, aside);
    free(aside);
}

void db_open(const char *directory, bool local)
{
    char *path = xformat("%s/cache.db", directory);
    int code = open_file(path, local);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
        set_aside(path);
        code = open_file(path, local);
    }
    if (code != SQLITE_OK) {
        db.in_memory = true;
        db.trouble =
            code == SQLITE_FORMAT ? "it was written by a newer warmjit" : sqlite3_errstr(code);
        log_line("cannot use %s: %s; caching in memory only", path, db_trouble());
        if (try_open(":memory:", true) != SQLITE_OK)
            abort();
    }
    free(path);
}

void db_close(void)
{
    TABLE_FOREACH (struct prepared, prepared, &db.prepared) {
        table_remove(&db.prepared, prepared);
        sqlite3_finalize(prepared->statement);
        free(prepared);
    }
    sqlite3_close(db.handle);
    db.handle = NULL;
}

const char *db_trouble(void)
{
    return db.trouble;
}

static sqlite3_stmt *prepare(const char *sql)
{
    struct prepared *prepared = table_find(&db.prepared, (struct span){(char *)&sql, sizeof sql});
    if (prepared)
        return prepared->statement;
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(db.handle, sql, -1, &statement, NULL);
    if (code != SQLITE_OK) {
        note_failure(code);
        return NULL;
    }
    prepared = NEW(struct prepared);
    prepared->sql = sql;
    prepared->statement = statement;
    table_add(&db.prepared, prepared, (struct span){(char *)&prepared->sql, sizeof sql});
    return statement;
}

sqlite3_stmt *db_query(const char *sql, const struct db_value *values)
{
    sqlite3_stmt *statement = db.in_transaction && db.failed ? NULL : prepare(sql);
    for (int i = 0; statement && i < sqlite3_bind_parameter_count(statement); i++) {
        int code = values[i].is_number ? sqlite3_bind_int64(statement, i + 1, values[i].number)
                                       : sqlite3_bind_blob64(statement, i + 1, values[i].bytes.data,
                                                             values[i].bytes.size, SQLITE_STATIC);
        if (code != SQLITE_OK) {
            note_failure(code);
            return NULL;
        }
    }
    return statement;
}

bool db_next(sqlite3_stmt *rows)
{
    int code = rows ? sqlite3_step(rows) : SQLITE_DONE;
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        note_failure(code);
    db_abandon(rows);
    return false;
}

void db_abandon(sqlite3_stmt *rows)
{
    sqlite3_reset(rows);
}

void db_finish(sqlite3_stmt *rows)
{
    while (db_next(rows))
        continue;
}

int64_t db_number(sqlite3_stmt *rows)
{
    int64_t number = 0;
    while (db_next(rows))
        number = db_get_int(rows, 0);
    return number;
}

struct span db_get_bytes(sqlite3_stmt *rows, int column)
{
    const char *data = sqlite3_column_blob(rows, column);
    return (struct span){data ? data : "", (size_t)sqlite3_column_bytes(rows, column)};
}

int64_t db_get_int(sqlite3_stmt *rows, int column)
{
    return sqlite3_column_int64(rows, column);
}

uint64_t db_get_uint(sqlite3_stmt *rows, int column)
{
    return (uint64_t)db_get_int(rows, column);
}

void db_begin(void)
{
    db.failed = false;
    db.in_transaction = true;
    DB_RUN("BEGIN", db_none);
}

bool db_commit(void)
{
    bool wrote = sqlite3_txn_state(db.handle, NULL) == SQLITE_TXN_WRITE;
    DB_RUN("COMMIT", db_none);
    db.in_transaction = false;
    if (!sqlite3_get_autocommit(db.handle))
        sqlite3_exec(db.handle, "ROLLBACK", NULL, NULL, NULL);
    if (wrote && !db.failed && !db.in_memory)
        db.trouble = NULL;
    return !db.failed;
}

void db_shrink(bool thorough)
{
    DB_RUN("PRAGMA incremental_vacuum", db_none);
    if (thorough)
        DB_RUN("PRAGMA wal_checkpoint(TRUNCATE)", db_none);
}
