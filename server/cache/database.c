#include "server/cache/database.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/base/alloc.h"
#include "server/base/log.h"
#include "server/cache/database_lock.h"
#include "server/cache/database_reader.h"

enum { SCHEMA_VERSION = 1, PAGE_BYTES = 4096, LARGEST_LOG = 1 << 20, MEMORY_LIMIT = 64 << 20 };
/* The index of the write-ahead log, and the pages that any commit touches. */
enum { BESIDES = 128 << 10 };
/* How long to wait for another daemon's lock. If that was in vain, the other may be suspended, and
 * is hardly waited for again until a write has succeeded. */
enum { BUSY_MILLISECONDS = 2000, BUSY_AGAIN_MILLISECONDS = 5 };

/* A damaged file has the first ending until its entries have been saved, so that the next daemon
 * can finish that; and the second if it is kept after that. */
#define SALVAGE ".salvage"
#define KEPT ".damaged"

/* Times are nanoseconds, since 1970 where they are dates. Digests are SHA-256. */
static const char schema[] =
    "BEGIN;"
    /* One row for each way in which a request has been compiled. `summary` is for explain.c. */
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
    /* `files` is a stamped manifest of the compiler's own libraries, after its digest. */
    "CREATE TABLE toolchains (spec BLOB PRIMARY KEY, version BLOB, files BLOB);"
    "CREATE TABLE misses (id INTEGER PRIMARY KEY, time INTEGER, name BLOB, reason BLOB);"
    /* Those of counters.h; and max_size, for db_settle_size_limit(). */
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
 * log needs shared memory, which network file systems do not keep. */
#define EVERYWHERE "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF;"
#define LOCAL_SETTINGS                                                               \
    EVERYWHERE "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = %" PRIu64 ";" \
               "PRAGMA wal_autocheckpoint = %" PRIu64 ";"
#define NETWORK_SETTINGS EVERYWHERE "PRAGMA journal_mode = TRUNCATE;"

static struct {
    const char *directory;
    char *path;
    char *salvage_path;
    bool local;
    uint64_t size_limit;
    sqlite3 *handle;
    int last_failure;
    _Atomic(const char *) trouble;
    _Atomic(const char *) entry_trouble; /* what it was when entries were last written */
    bool in_memory;
    _Atomic bool damaged;
    bool set_aside; /* and not yet salvaged */
} db;

/* The SQL is fixed, so a plain error or a broken constraint means that the schema or an index is
 * not what was written. */
static bool means_damage(int code)
{
    return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
           code == SQLITE_CONSTRAINT;
}

static void observe(int code)
{
    if (!db.in_memory) {
        db.damaged |= means_damage(code);
        db.trouble = code == SQLITE_OK ? NULL : sqlite3_errstr(code);
    }
    if (code == SQLITE_OK || code == SQLITE_BUSY)
        sqlite3_busy_timeout(db.handle,
                             code == SQLITE_OK ? BUSY_MILLISECONDS : BUSY_AGAIN_MILLISECONDS);
    if (code == SQLITE_OK || code == db.last_failure)
        return;
    log_line("cache database: %s", sqlite3_errmsg(db.handle));
    db.last_failure = code;
}

static int read_version(sqlite3 *handle, int *version)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(handle, "PRAGMA user_version", -1, &statement, NULL);
    if (code == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW)
        *version = sqlite3_column_int(statement, 0);
    return code == SQLITE_OK ? sqlite3_finalize(statement) : code;
}

static uint64_t log_size(void)
{
    return db.size_limit / 16 < LARGEST_LOG ? db.size_limit / 16 : LARGEST_LOG;
}

static int apply_settings(sqlite3 *handle)
{
    char *settings = db.local ? xformat(LOCAL_SETTINGS, log_size(), log_size() / PAGE_BYTES + 1)
                              : xformat(NETWORK_SETTINGS);
    int code = sqlite3_exec(handle, settings, NULL, NULL, NULL);
    free(settings);
    return code;
}

static void close_handle(void)
{
    db_reader_reset(NULL); /* the last to close the file must be able to tidy it */
    statements_close();
    sqlite3_close(db.handle);
    db.handle = NULL;
}

/* Returns SQLITE_FORMAT for a file from a later release. `patience` is for another's lock. */
static int try_open(const char *path, const char *vfs, int patience, bool exclusive,
                    sqlite3 **handle)
{
    int version = 0;
    int code = sqlite3_open_v2(
        path, handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, vfs);
    if (code == SQLITE_OK && exclusive)
        code = sqlite3_exec(*handle, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    if (code == SQLITE_OK) {
        sqlite3_busy_timeout(*handle, patience);
        code = read_version(*handle, &version);
    }
    if (code == SQLITE_OK && version > SCHEMA_VERSION)
        code = SQLITE_FORMAT;
    if (code == SQLITE_OK && sqlite3_db_readonly(*handle, "main"))
        code = SQLITE_READONLY;
    /* This is a write, and opening a cache must take no room. */
    if (code == SQLITE_OK && version == 0)
        code = sqlite3_exec(*handle, "PRAGMA auto_vacuum = INCREMENTAL", NULL, NULL, NULL);
    if (code == SQLITE_OK)
        code = apply_settings(*handle);
    if (code == SQLITE_OK && version == 0)
        code = sqlite3_exec(*handle, schema, NULL, NULL, NULL);
    if (code != SQLITE_OK) {
        sqlite3_close(*handle);
        *handle = NULL;
    }
    return code;
}

static int open_file(int patience, sqlite3 **handle)
{
    enum db_access access = db.local ? DB_SHARED : db_lock_network(db.directory);
    const char *vfs = access == DB_UNLOCKED ? "unix-none" : NULL;
    *handle = NULL;
    if (access == DB_TAKEN)
        return SQLITE_BUSY;
    /* SQLite would create it readable by all, and it holds the user's code. */
    int fd = open(db.path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    int code = try_open(db.path, vfs, patience, false, handle);
    /* A full disk has no room for the log's index, which a sole user can keep in memory. */
    return code == SQLITE_IOERR ? try_open(db.path, vfs, patience, true, handle) : code;
}

static void open_memory(void)
{
    db.in_memory = true;
    if (try_open(":memory:", NULL, 0, false, &db.handle) != SQLITE_OK)
        abort();
}

static bool has_moved(void)
{
    int moved = 0;
    sqlite3_file_control(db.handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

static void unlock(int lock)
{
    if (lock >= 0)
        close(lock);
}

/* Gives a database and SQLite's files beside it another ending; or with none, removes them. */
static void move_files(const char *old_ending, const char *new_ending)
{
    static const char *const parts[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *from = xformat("%s%s%s", db.path, old_ending, parts[i]);
        char *to = new_ending ? xformat("%s%s%s", db.path, new_ending, parts[i]) : NULL;
        if (!to || rename(from, to) != 0)
            unlink(to ? to : from);
        free(from);
        free(to);
    }
}

/* Call with the lock of db_lock_opening(). */
static void open_or_replace(bool known_damaged)
{
    int code = known_damaged ? SQLITE_CORRUPT : open_file(BUSY_MILLISECONDS, &db.handle);
    if (means_damage(code)) {
        log_line("%s is damaged; starting a new one, with the entries that can be saved", db.path);
        move_files("", SALVAGE);
        db.set_aside = true;
        code = open_file(BUSY_MILLISECONDS, &db.handle);
    }
    db.damaged = false;
    db.entry_trouble = NULL;
    db.in_memory = code != SQLITE_OK;
    db.trouble = NULL;
    if (db.in_memory) {
        db.trouble =
            code == SQLITE_FORMAT ? "it was written by a newer warmjit" : sqlite3_errstr(code);
        log_line("cannot use %s: %s; caching in memory only", db.path, db_trouble());
        open_memory();
    }
    statements_open(db.handle, observe);
    /* On a network file system there is no write-ahead log, and a reader would hold up writes. */
    db_reader_reset(db.local && !db.in_memory ? db.path : NULL);
}

void db_open(const char *directory, bool local, uint64_t size_limit)
{
    db.directory = directory;
    db.path = xformat("%s/cache.db", directory);
    db.salvage_path = xformat("%s" SALVAGE, db.path);
    db.local = local;
    db.size_limit = size_limit;
    int lock = db_lock_opening(directory, BUSY_MILLISECONDS);
    open_or_replace(false);
    unlock(lock);
    db.set_aside |= !db.in_memory && access(db.salvage_path, F_OK) == 0;
}

void db_open_in_memory(uint64_t size_limit)
{
    db.size_limit = size_limit;
    open_memory();
    statements_open(db.handle, observe);
}

bool db_is_on_disk(void)
{
    return !db.in_memory;
}

/* SQLite reports a quota as an I/O error. */
bool db_lacks_room(void)
{
    return !db.in_memory && db.trouble &&
           (db.last_failure == SQLITE_FULL || db.last_failure == SQLITE_IOERR);
}

bool db_is_superseded(void)
{
    if (db.in_memory) {
        sqlite3 *handle;
        int lock = db_lock_opening(db.directory, 0);
        if (lock < 0 && errno == EWOULDBLOCK)
            return false;
        bool usable = open_file(0, &handle) == SQLITE_OK;
        sqlite3_close(handle);
        unlock(lock);
        return usable;
    }
    /* SQLite takes any failure to look at the file for its removal. */
    return access(db.path, F_OK) == 0 ? has_moved() : errno == ENOENT;
}

void db_start_over(void)
{
    int lock = db_lock_opening(db.directory, BUSY_MILLISECONDS);
    close_handle();
    move_files("", NULL);
    open_or_replace(false);
    unlock(lock);
}

void db_close(void)
{
    db_reader_close();
    close_handle();
    free(db.path);
    free(db.salvage_path);
}

bool db_is_damaged(void)
{
    return db.damaged;
}

void db_check(void)
{
    sqlite3_db_release_memory(db.handle); /* it is the file that is in question */
    for (sqlite3_stmt *rows = DB_QUERY("PRAGMA integrity_check(1)", db_none); db_next(rows);)
        if (!span_is(db_get_bytes(rows, 0), "ok"))
            db.damaged = true;
}

static int stop_unless_ok(void *unused, int count, char **values, char **names)
{
    (void)unused, (void)count, (void)names;
    return !span_is(span_of(values[0]), "ok");
}

bool db_is_sound(void)
{
    static const char checks[] =
        "PRAGMA integrity_check(1);"
        "SELECT (SELECT 'ok' FROM totals WHERE entries = (SELECT count(*) FROM entries) AND bytes ="
        " (SELECT total(size) FROM entries) + (SELECT total(length(data)) FROM manifests))";
    sqlite3 *handle = NULL;
    bool sound = db_reader_is_possible() &&
                 sqlite3_open_v2(db.path, &handle, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
                 sqlite3_exec(handle, checks, stop_unless_ok, NULL, NULL) == SQLITE_OK;
    sqlite3_close(handle);
    return sound;
}

const char *db_find_damaged(void)
{
    if (db.damaged) {
        int lock = db_lock_opening(db.directory, BUSY_MILLISECONDS);
        bool replaced = has_moved(); /* by another daemon, which found the damage first */
        close_handle();
        open_or_replace(!replaced);
        unlock(lock);
    }
    return db.set_aside ? db.salvage_path : NULL;
}

void db_dispose_of_damaged(bool keep)
{
    move_files(SALVAGE, keep ? KEPT : NULL);
    db.set_aside = false;
}

uint64_t db_settle_size_limit(bool chosen, uint64_t by_default)
{
    struct db_value name = db_bytes(span_of("max_size"));
    uint64_t kept = (uint64_t)DB_NUMBER("SELECT value FROM counters WHERE name = ?", name);
    uint64_t to_keep = db.size_limit > by_default ? db.size_limit : 0;
    if (!chosen && kept > db.size_limit)
        db.size_limit = kept;
    else if (chosen && kept != to_keep)
        DB_RUN("REPLACE INTO counters VALUES (?, ?)", name, db_uint(to_keep));
    return db.size_limit;
}

uint64_t db_size_limit(void)
{
    return db.in_memory && db.size_limit > MEMORY_LIMIT ? MEMORY_LIMIT : db.size_limit;
}

int64_t db_row_limit(int64_t most)
{
    enum { BYTES_FOR_EACH = 2048, FEWEST = 64 }; /* a row takes about an eighth of that */
    uint64_t rows = db_size_limit() / BYTES_FOR_EACH + FEWEST;
    return rows < (uint64_t)most ? (int64_t)rows : most;
}

uint64_t db_footprint(void)
{
    int64_t pages =
        DB_NUMBER("PRAGMA page_count", db_none) - DB_NUMBER("PRAGMA freelist_count", db_none);
    return (uint64_t)(pages * DB_NUMBER("PRAGMA page_size", db_none)) + 3 * log_size() + BESIDES;
}

const char *db_trouble(void)
{
    return db.trouble;
}

const char *db_why_not_saving(void)
{
    const char *trouble = db.trouble;
    return trouble ? trouble : db.entry_trouble;
}

void db_note_entry_write(void)
{
    db.entry_trouble = db.trouble;
}

void db_shrink(bool thorough)
{
    DB_RUN("PRAGMA incremental_vacuum", db_none);
    if (thorough)
        DB_RUN("PRAGMA wal_checkpoint(TRUNCATE)", db_none);
}
