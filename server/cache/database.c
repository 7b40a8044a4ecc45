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
#include "server/cache/schema.h"

/* How long to wait for another daemon's lock. After a wait in vain, the other daemon may be
 * suspended, so the short timeout applies until a write has succeeded. */
enum { BUSY_MILLISECONDS = 2000, BUSY_AGAIN_MILLISECONDS = 5 };

/* Endings of the file's name. A damaged file ends in SALVAGE until the entries have been copied
 * out, so that the next daemon can finish an interrupted repair. If kept after that, the file ends
 * in KEPT. */
#define SALVAGE ".salvage"
#define KEPT ".damaged"

/* With a write-ahead log, NORMAL may lose the last commits in a power cut, but never the file. The
 * log needs shared memory, which network file systems do not support. A statement that fires a
 * trigger copies each page that it changes to a temporary store, which by default becomes a file.
 */
#define COMMON_SETTINGS \
    "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;"
#define LOCAL_SETTINGS                                                                    \
    COMMON_SETTINGS "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = %" PRIu64 ";" \
                    "PRAGMA wal_autocheckpoint = %" PRIu64 ";"
#define NETWORK_SETTINGS COMMON_SETTINGS "PRAGMA journal_mode = TRUNCATE;"

static struct {
    const char *directory;
    char *path;
    char *salvage_path;
    bool local;
    sqlite3 *handle;
    int last_failure;
    _Atomic(const char *) trouble;
    _Atomic(const char *) entry_trouble; /* `trouble` after the last write of entries */
    bool in_memory;
    _Atomic bool damaged;
    bool set_aside; /* there is a damaged file that has not yet been salvaged */
} db;

/* The SQL is fixed, so a plain error or a broken constraint means that the schema or an index is
 * not what was written. */
static bool means_damage(int code)
{
    return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
           code == SQLITE_CONSTRAINT;
}

/* Gets the code of each statement that fails, and SQLITE_OK for each commit that has written. */
static void observe(int code)
{
    if (code == SQLITE_OK) {
        if (!db.in_memory)
            db.trouble = NULL;
        sqlite3_busy_timeout(db.handle, BUSY_MILLISECONDS);
        return;
    }
    if (!db.in_memory) {
        if (means_damage(code))
            db.damaged = true;
        db.trouble = sqlite3_errstr(code);
    }
    if (code == SQLITE_BUSY)
        sqlite3_busy_timeout(db.handle, BUSY_AGAIN_MILLISECONDS);
    if (code == db.last_failure)
        return;
    log_line("cache database: %s", sqlite3_errmsg(db.handle));
    db.last_failure = code;
}

static int read_version(sqlite3 *handle, int *version)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(handle, "PRAGMA user_version", -1, &statement, NULL);
    if (code != SQLITE_OK)
        return code;
    if (sqlite3_step(statement) == SQLITE_ROW)
        *version = sqlite3_column_int(statement, 0);
    return sqlite3_finalize(statement);
}

static int apply_settings(sqlite3 *handle)
{
    if (!db.local)
        return sqlite3_exec(handle, NETWORK_SETTINGS, NULL, NULL, NULL);
    char *settings = xformat(LOCAL_SETTINGS, db_log_size(), db_log_size() / DB_PAGE_BYTES + 1);
    int code = sqlite3_exec(handle, settings, NULL, NULL, NULL);
    free(settings);
    return code;
}

static void close_handle(void)
{
    db_reader_reset(NULL); /* only the last connection to close can tidy the file */
    statements_close();
    sqlite3_close(db.handle);
    db.handle = NULL;
}

/* Opens the database at `path`, creating the tables if need be. Waits `timeout_ms` for another
 * daemon's lock. Returns an SQLite code, which is SQLITE_FORMAT for a file from a later release. */
static int try_open(const char *path, const char *vfs, int timeout_ms, bool exclusive,
                    sqlite3 **handle)
{
    int version = 0;
    int code = sqlite3_open_v2(
        path, handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, vfs);
    if (code == SQLITE_OK && exclusive)
        code = sqlite3_exec(*handle, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    if (code == SQLITE_OK) {
        sqlite3_busy_timeout(*handle, timeout_ms);
        code = read_version(*handle, &version);
    }
    if (code == SQLITE_OK && version > SCHEMA_VERSION)
        code = SQLITE_FORMAT;
    if (code == SQLITE_OK && sqlite3_db_readonly(*handle, "main"))
        code = SQLITE_READONLY;
    /* Only for a new file: this is a write, and opening an existing cache must need no disk space.
     */
    if (code == SQLITE_OK && version == 0)
        code = sqlite3_exec(*handle, "PRAGMA auto_vacuum = INCREMENTAL", NULL, NULL, NULL);
    if (code == SQLITE_OK)
        code = apply_settings(*handle);
    if (code == SQLITE_OK && version == 0)
        code = sqlite3_exec(*handle, schema_sql, NULL, NULL, NULL);
    if (code != SQLITE_OK) {
        sqlite3_close(*handle);
        *handle = NULL;
    }
    return code;
}

static int open_file(int timeout_ms, sqlite3 **handle)
{
    enum db_access access = DB_SHARED;
    if (!db.local)
        access = db_lock_network(db.directory);
    *handle = NULL;
    if (access == DB_TAKEN)
        return SQLITE_BUSY;
    const char *vfs = NULL;
    if (access == DB_UNLOCKED)
        vfs = "unix-none";
    /* SQLite would make the file readable by all, and the file holds the user's code. */
    int fd = open(db.path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
    int code = try_open(db.path, vfs, timeout_ms, false, handle);
    /* A full disk has no room for the log's index, which a sole user can keep in memory. */
    if (code == SQLITE_IOERR)
        code = try_open(db.path, vfs, timeout_ms, true, handle);
    return code;
}

static void set_in_memory(bool in_memory)
{
    db.in_memory = in_memory;
    db_size_set_in_memory(in_memory);
}

static void open_memory(void)
{
    set_in_memory(true);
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

/* Renames a database, and SQLite's files beside the database, from one ending to another. Removes
 * the files if `new_ending` is NULL. */
static void move_files(const char *old_ending, const char *new_ending)
{
    static const char *const parts[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char *from = xformat("%s%s%s", db.path, old_ending, parts[i]);
        if (new_ending) {
            char *to = xformat("%s%s%s", db.path, new_ending, parts[i]);
            if (rename(from, to) != 0)
                unlink(to); /* an earlier database's file must not be paired with this database */
            free(to);
        } else {
            unlink(from);
        }
        free(from);
    }
}

/* Call with the lock of db_lock_opening(). */
static void open_or_replace(bool known_damaged)
{
    int code = SQLITE_CORRUPT;
    if (!known_damaged)
        code = open_file(BUSY_MILLISECONDS, &db.handle);
    if (means_damage(code)) {
        log_line("%s is damaged; starting a new one, with the entries that can be saved", db.path);
        move_files("", SALVAGE);
        db.set_aside = true;
        code = open_file(BUSY_MILLISECONDS, &db.handle);
    }
    db.damaged = false;
    db.entry_trouble = NULL;
    set_in_memory(code != SQLITE_OK);
    db.trouble = NULL;
    if (db.in_memory) {
        if (code == SQLITE_FORMAT)
            db.trouble = "it was written by a newer warmjit";
        else
            db.trouble = sqlite3_errstr(code);
        log_line("cannot use %s: %s; caching in memory only", db.path, db_trouble());
        open_memory();
    }
    statements_open(db.handle, observe);
    /* On a network file system there is no write-ahead log, and a reader would hold up writes. */
    if (db.local && !db.in_memory)
        db_reader_reset(db.path);
    else
        db_reader_reset(NULL);
}

void db_open(const char *directory, bool local, uint64_t size_limit)
{
    db.directory = directory;
    db.path = xformat("%s/cache.db", directory);
    db.salvage_path = xformat("%s" SALVAGE, db.path);
    db.local = local;
    db_size_set_limit(size_limit);
    int lock = db_lock_opening(directory, BUSY_MILLISECONDS);
    open_or_replace(false);
    unlock(lock);
    if (!db.in_memory && access(db.salvage_path, F_OK) == 0)
        db.set_aside = true;
}

void db_open_in_memory(uint64_t size_limit)
{
    db_size_set_limit(size_limit);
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
    /* SQLite would take any failure to look at the file to mean that the file was removed. */
    if (access(db.path, F_OK) != 0)
        return errno == ENOENT;
    return has_moved();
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
    sqlite3_db_release_memory(
        db.handle); /* so that the check reads the file, and not cached pages */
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
    if (!db.set_aside)
        return NULL;
    return db.salvage_path;
}

void db_dispose_of_damaged(bool keep)
{
    if (keep)
        move_files(SALVAGE, KEPT);
    else
        move_files(SALVAGE, NULL);
    db.set_aside = false;
}

const char *db_trouble(void)
{
    return db.trouble;
}

const char *db_why_not_saving(void)
{
    const char *trouble = db.trouble;
    if (trouble)
        return trouble;
    return db.entry_trouble;
}

void db_note_entry_write(void)
{
    db.entry_trouble = db.trouble;
}
