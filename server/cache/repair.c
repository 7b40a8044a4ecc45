#include "server/cache/repair.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "server/base/alloc.h"
#include "server/base/log.h"
#include "server/cache/database.h"
#include "server/cache/store.h"

enum {
    /* A page of the table that cannot be read hides a run of rows, and the scan feels its
     * way past. */
    UNREADABLE_RUN = 4096,
    /* A file that yields nothing may have been put there by mistake, and is kept if it is small. */
    KEPT_SIZE = 1 << 20,
};

static struct repairs repairs;

/* The damaged file. Each part of an entry has a statement of its own, so that each fails alone. */
struct wreck {
    sqlite3 *handle;
    sqlite3_stmt *entries;
    sqlite3_stmt *results;
    sqlite3_stmt *manifests[2]; /* by the index, and without it */
};

static sqlite3_stmt *prepare(const struct wreck *wreck, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(wreck->handle, sql, -1, &statement, NULL);
    return statement;
}

static bool read_result(const struct wreck *wreck, const struct entry_id *id, struct buffer *result)
{
    sqlite3_stmt *row = wreck->results;
    sqlite3_reset(row);
    sqlite3_bind_int64(row, 1, db_get_int(wreck->entries, 0));
    return sqlite3_step(row) == SQLITE_ROW &&
           store_unpack_result(id, db_get_bytes(row, 0), db_get_bytes(row, 1), result);
}

static bool read_manifest(const struct wreck *wreck, const struct digest *id,
                          struct buffer *manifest)
{
    for (size_t i = 0; i < COUNT_OF(wreck->manifests); i++) {
        sqlite3_stmt *row = wreck->manifests[i];
        sqlite3_reset(row);
        sqlite3_bind_blob(row, 1, id, sizeof *id, SQLITE_STATIC);
        manifest->size = 0;
        if (sqlite3_step(row) == SQLITE_ROW &&
            store_unpack_manifest(id, db_get_bytes(row, 0), manifest))
            return true;
    }
    return false;
}

static bool save_entry(const struct wreck *wreck)
{
    sqlite3_stmt *row = wreck->entries;
    struct buffer result = {0}, manifest = {0}, removed = {0};
    struct entry entry = {.name = db_get_bytes(row, 3),
                          .summary = db_get_bytes(row, 5),
                          .compile_time = db_get_int(row, 6)};
    digest_read(&entry.source, db_get_bytes(row, 4));
    bool sound = digest_read(&entry.id.key, db_get_bytes(row, 1)) &&
                 digest_read(&entry.id.manifest, db_get_bytes(row, 2)) &&
                 read_result(wreck, &entry.id, &result) &&
                 read_manifest(wreck, &entry.id.manifest, &manifest);
    entry.result = buffer_span(&result);
    entry.manifest = buffer_span(&manifest);
    if (sound && !store_has(&entry.id)) {
        store_put(&entry, &removed);
        store_note_uses(&(struct entry_use){entry.id, db_get_int(row, 7), db_get_uint(row, 8)}, 1);
    }
    buffer_free(&result);
    buffer_free(&manifest);
    buffer_free(&removed);
    return sound;
}

/* Returns how many it saved. */
static uint64_t save_entries(const struct wreck *wreck)
{
    uint64_t saved = 0;
    int64_t after = 0;
    for (unsigned failures = 0; failures < UNREADABLE_RUN && after < INT64_MAX;) {
        sqlite3_reset(wreck->entries);
        sqlite3_bind_int64(wreck->entries, 1, after);
        int code = sqlite3_step(wreck->entries);
        if (code == SQLITE_DONE)
            break;
        bool found = code == SQLITE_ROW && db_get_int(wreck->entries, 0) > after;
        failures = found ? 0 : failures + 1;
        after = found ? db_get_int(wreck->entries, 0) : after + 1;
        if (found)
            *(save_entry(wreck) ? &saved : &repairs.damaged) += 1;
    }
    return saved;
}

static uint64_t salvage(const char *path)
{
    struct wreck wreck = {0};
    sqlite3_open_v2(path, &wreck.handle, SQLITE_OPEN_READWRITE, NULL);
    /* This also makes SQLite put up with a file that is shorter than its header says. */
    sqlite3_exec(wreck.handle, "PRAGMA writable_schema = ON", NULL, NULL, NULL);
    wreck.entries = prepare(&wreck, "SELECT id, key, manifest, name, source, recipe, compile_time,"
                                    " used, hits FROM entries WHERE id > ? ORDER BY id LIMIT 1");
    wreck.results = prepare(&wreck, "SELECT seal, data FROM results WHERE entry = ?");
    wreck.manifests[0] = prepare(&wreck, "SELECT data FROM manifests WHERE id = ?");
    /* The + keeps the index out of it. SQLite 3.26 would use a unique one despite NOT INDEXED. */
    wreck.manifests[1] = prepare(&wreck, "SELECT data FROM manifests WHERE +id = ?");
    uint64_t saved = wreck.entries && wreck.results && wreck.manifests[0] && wreck.manifests[1]
                         ? save_entries(&wreck)
                         : 0;
    sqlite3_finalize(wreck.entries);
    sqlite3_finalize(wreck.results);
    sqlite3_finalize(wreck.manifests[0]);
    sqlite3_finalize(wreck.manifests[1]);
    sqlite3_close(wreck.handle);
    return saved;
}

void repair_database(void)
{
    const char *path = db_find_damaged();
    if (!path)
        return;
    uint64_t saved = salvage(path);
    struct stat status;
    log_line("saved %" PRIu64 " entries from %s", saved, path);
    db_dispose_of_damaged(!saved && stat(path, &status) == 0 && status.st_size <= KEPT_SIZE);
    repairs.rebuilt = true;
}

void repair_entry(const struct entry_id *id)
{
    struct encoded_entry encoded;
    if (store_encoded_entry(id, &encoded))
        encoded_entry_free(&encoded);
    else
        store_remove_damaged(id);
}

void repair_totals(void)
{
    DB_RUN("UPDATE totals SET entries = (SELECT count(*) FROM entries), bytes ="
           " (SELECT total(size) FROM entries) + (SELECT total(length(data)) FROM manifests)",
           db_none);
}

struct repairs repair_report(void)
{
    struct repairs report = repairs;
    repairs = (struct repairs){0};
    report.damaged += store_take_damage();
    return report;
}
