#include "server/cache/repair.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "server/base/alloc.h"
#include "server/base/log.h"
#include "server/cache/database.h"
#include "server/cache/store.h"
#include "server/cache/store_write.h"

enum {
    /* An unreadable page hides a run of rows. The scan tries this many row ids to get past the
       page. */
    UNREADABLE_RUN = 4096,
    /* A file that yields no entry may have been put there by mistake, and is kept up to this size.
     */
    KEPT_SIZE = 1 << 20,
};

static struct repairs repairs;

/* The damaged file. Each part of an entry has its own statement, so that damage to one table does
 * not hide the others. */
struct wreck {
    sqlite3 *handle;
    sqlite3_stmt *entries;
    sqlite3_stmt *results;
    sqlite3_stmt *origins;      /* NULL if the file has no table of origins */
    sqlite3_stmt *manifests[2]; /* with the table's index, and without */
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

static struct provenance read_provenance(const struct wreck *wreck)
{
    sqlite3_stmt *row = wreck->origins;
    if (!row)
        return (struct provenance){0};
    sqlite3_reset(row);
    sqlite3_bind_int64(row, 1, db_get_int(wreck->entries, 0));
    sqlite3_bind_int64(row, 2, db_get_int(wreck->entries, 9));
    if (sqlite3_step(row) != SQLITE_ROW)
        return (struct provenance){0};
    return provenance_decode(db_get_bytes(row, 0));
}

/* Copies the entry at which `wreck->entries` stands into the new file. Fails if the entry is
 * damaged. */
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
        const struct provenance provenance = read_provenance(wreck);
        store_put(&entry, &provenance, &removed);
        store_note_uses(&(struct entry_use){entry.id, db_get_int(row, 7), db_get_uint(row, 8)}, 1);
    }
    buffer_free(&result);
    buffer_free(&manifest);
    buffer_free(&removed);
    return sound;
}

/* Returns how many entries were saved. */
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
        if (code != SQLITE_ROW || db_get_int(wreck->entries, 0) <= after) {
            failures++;
            after++;
            continue;
        }
        failures = 0;
        after = db_get_int(wreck->entries, 0);
        if (save_entry(wreck))
            saved++;
        else
            repairs.damaged++;
    }
    return saved;
}

static uint64_t salvage(const char *path)
{
    struct wreck wreck = {0};
    sqlite3_open_v2(path, &wreck.handle, SQLITE_OPEN_READWRITE, NULL);
    /* As a side effect, this makes SQLite accept a file that is shorter than the header says. */
    sqlite3_exec(wreck.handle, "PRAGMA writable_schema = ON", NULL, NULL, NULL);
    wreck.entries = prepare(&wreck, "SELECT id, key, manifest, name, source, recipe, compile_time,"
                                    " used, hits, created FROM entries"
                                    " WHERE id > ? ORDER BY id LIMIT 1");
    wreck.origins = prepare(&wreck, ORIGIN_QUERY);
    wreck.results = prepare(&wreck, "SELECT seal, data FROM results WHERE entry = ?");
    wreck.manifests[0] = prepare(&wreck, "SELECT data FROM manifests WHERE id = ?");
    /* The + stops SQLite from using the index. Version 3.26 uses a unique index despite NOT
     * INDEXED. */
    wreck.manifests[1] = prepare(&wreck, "SELECT data FROM manifests WHERE +id = ?");
    uint64_t saved = 0;
    if (wreck.entries && wreck.results && wreck.manifests[0] && wreck.manifests[1])
        saved = save_entries(&wreck);
    sqlite3_finalize(wreck.origins);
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
