#include "server/cache/store_write.h"

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/base/compress.h"
#include "server/base/task.h"
#include "server/cache/condemned.h"
#include "server/cache/database.h"
#include "server/cache/store.h"
#include "server/cache/store_rows.h"

/* The bytes that an entry's rows and its five index records take, beyond the blobs. */
enum { ROW_OVERHEAD = 384 };
/* The log's bytes for the pages that hold those rows and records. */
enum { TOUCHED_BYTES = 8 * DB_PAGE_BYTES };
/* An empty database takes a good part of this size. So a lower size limit is applied only to the
 * entries' own bytes, and not to the files. */
enum { SMALLEST_DISK_LIMIT = 1 << 20 };
/* A batch has room for this many evictions, however small the size limit or the disk. */
enum { FEWEST_EVICTIONS = 8 };

/* The most bytes of entries in a batch. Evicting is quick, but the pages must then be filled from
 * the end of the file. */
enum { BATCH_BYTES = 8 << 20 };

/* Emptying the tables holds the lock while their pages are read. For this many bytes, that takes
 * about as long as a few batches. */
enum { LARGEST_EMPTIED_AT_ONCE = 512 << 20 };

/* ---- Batches. ---- */

struct store_batch store_batch_begin(struct buffer *removed)
{
    return (struct store_batch){removed, removed->size, .began = clock_now()};
}

static void start_writing(struct store_batch *batch)
{
    if (batch->is_writing)
        return;
    batch->is_writing = true;
    db_begin();
    batch->log_room = db_transaction_room();
}

bool store_batch_is_full(const struct store_batch *batch)
{
    if (batch->bytes > BATCH_BYTES || batch->bytes + batch->count * TOUCHED_BYTES > batch->log_room)
        return true;
    return database_slice_is_over(batch->began);
}

bool store_batch_commit(struct store_batch *batch)
{
    if (!batch->is_writing)
        return true;
    bool committed = db_commit();
    db_note_entry_write();
    if (!committed)
        batch->removed->size = batch->removed_before;
    if (batch->removed->size > batch->removed_before)
        db_shrink(false);
    return committed;
}

/* ---- Evicting. ---- */

/* Removes the first entry that `rows` selects, and returns whether there was any. The columns must
 * be id, size, key and manifest. */
static bool remove_first(struct store_batch *batch, sqlite3_stmt *rows)
{
    if (!db_next(rows))
        return false;
    int64_t row = db_get_int(rows, 0);
    batch->count++;
    batch->bytes += db_get_uint(rows, 1);
    struct entry_id id = entry_id_in(rows, 2);
    db_abandon(rows);
    buffer_append(batch->removed, &id, sizeof id);
    return db_changed(DB_QUERY("DELETE FROM entries WHERE id = ?", db_int(row)));
}

/* Removes the least recently used entry, unless that entry was used after `latest_use`. */
static bool remove_oldest(struct store_batch *batch, int64_t latest_use)
{
    return remove_first(batch, DB_QUERY("SELECT id, size, key, manifest FROM entries"
                                        " WHERE used <= ? ORDER BY used LIMIT 1",
                                        db_int(latest_use)));
}

/* Returns the size that must fit in the limit if `coming` more bytes are to be stored. A commit
 * goes through the write-ahead log, so for a moment the new bytes are on disk twice. */
static uint64_t room_needed(uint64_t size_limit, uint64_t coming)
{
    if (size_limit < SMALLEST_DISK_LIMIT)
        return store_totals().bytes + coming;
    return db_footprint() + 2 * coming;
}

/* Evicts entries until `coming` more bytes fit. A store that is over its limit already, as after
 * the limit was lowered, is only kept from growing, since store_evict() is dealing with the rest.
 */
static void make_room(struct store_batch *batch, uint64_t coming)
{
    uint64_t size_limit = db_size_limit();
    uint64_t needed = room_needed(size_limit, coming);
    if (needed <= size_limit)
        return;
    uint64_t taken = room_needed(size_limit, 0);
    for (unsigned count = 0; needed > size_limit && (count < FEWEST_EVICTIONS || needed > taken);
         count++) {
        if (!remove_oldest(batch, INT64_MAX))
            return;
        needed = room_needed(size_limit, coming);
    }
}

/* Does what store_evict() does, but removes at most `most` entries. */
static enum eviction evict_batch(uint64_t size_limit, int64_t used_after, size_t most,
                                 struct buffer *removed)
{
    struct store_batch batch = store_batch_begin(removed);
    enum eviction eviction = EVICTION_UNFINISHED;
    start_writing(&batch);
    for (size_t count = 0; count < most; count++) {
        if (count >= FEWEST_EVICTIONS && store_batch_is_full(&batch))
            break;
        int64_t latest_use = INT64_MAX;
        if (size_limit && room_needed(size_limit, 0) <= size_limit)
            latest_use = used_after;
        if (!remove_oldest(&batch, latest_use)) {
            eviction = EVICTION_DONE;
            break;
        }
    }
    /* This is checked under the lock, because another daemon may add entries straight after. */
    if (eviction == EVICTION_DONE && store_totals().bytes > size_limit)
        eviction = EVICTION_FAILED;
    if (!store_batch_commit(&batch))
        return EVICTION_FAILED;
    return eviction;
}

enum eviction store_evict(uint64_t size_limit, int64_t used_after, struct buffer *removed)
{
    enum eviction eviction = evict_batch(size_limit, used_after, SIZE_MAX, removed);
    /* A disk that is nearly full may still have room in the log for a small batch. */
    if (eviction == EVICTION_FAILED && db_lacks_room())
        eviction = evict_batch(size_limit, used_after, FEWEST_EVICTIONS, removed);
    return eviction;
}

/* Empties the tables whole. SQLite can do that only if no trigger must fire for each row, so this
 * function does the triggers' work. */
static bool empty_tables(void)
{
    db_begin();
    db_enable_triggers(false);
    DB_RUN("DELETE FROM entries", db_none);
    DB_RUN("DELETE FROM results", db_none);
    DB_RUN("DELETE FROM manifests", db_none);
    if (origins_are_recorded())
        DB_RUN("DELETE FROM origins", db_none);
    DB_RUN("UPDATE totals SET entries = 0, bytes = 0", db_none);
    db_enable_triggers(true);
    bool committed = db_commit();
    db_note_entry_write();
    return committed;
}

enum eviction store_clear(struct buffer *removed)
{
    if (store_totals().bytes > LARGEST_EMPTIED_AT_ONCE)
        return store_evict(0, 0, removed);
    if (!empty_tables())
        return EVICTION_FAILED;
    db_rebuild();
    return EVICTION_DONE;
}

/* ---- Adding. ---- */

/* Returns the compressed size of the entry's manifest, or 0 if the store lacks that manifest. */
static uint64_t stored_manifest_size(const struct entry *entry)
{
    return (uint64_t)DB_NUMBER("SELECT length(data) FROM manifests WHERE id = ?",
                               db_bytes(digest_span(&entry->id.manifest)));
}

/* An entry that cannot fit would push out every other entry, and then be evicted too. */
static uint64_t largest_entry(void)
{
    uint64_t size_limit = db_size_limit();
    if (size_limit < SMALLEST_DISK_LIMIT)
        return size_limit;
    return size_limit / 4;
}

static void insert_rows(const struct entry *entry, const struct provenance *provenance,
                        uint64_t size, struct span packed_result)
{
    struct digest seal = entry_seal(&entry->id, entry->result);
    int64_t now = clock_wall();
    /* With OR FAIL, SQLite keeps no copies of pages for undoing just this statement. Any failure
     * undoes the whole transaction. */
    DB_RUN("INSERT OR FAIL INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
           ID_VALUES(&entry->id), db_bytes(entry->name), db_bytes(digest_span(&entry->source)),
           db_bytes(entry->summary), db_uint(size), db_int(entry->compile_time), db_int(now),
           db_int(now));
    DB_RUN("INSERT INTO results VALUES (last_insert_rowid(), ?, ?)", db_bytes(digest_span(&seal)),
           db_bytes(packed_result));
    provenance_save_for_last_row(provenance, now);
}

bool store_batch_put(struct store_batch *batch, const struct entry *entry,
                     const struct provenance *provenance)
{
    if (is_condemned(&entry->id, entry->result))
        return true;
    struct buffer result = {0};
    struct span packed_result = entry->packed_result;
    if (!packed_result.size)
        packed_result = compress(entry->result, EFFORT_QUICK, &result);
    uint64_t size = packed_result.size + entry->name.size * 2 + entry->summary.size + ROW_OVERHEAD;
    start_writing(batch);
    DB_RUN("DELETE FROM entries WHERE " BY_ID, ID_VALUES(&entry->id));

    /* Many entries share a manifest, which may be far larger than their results. */
    struct buffer manifest = {0};
    uint64_t manifest_size = stored_manifest_size(entry);
    if (!manifest_size)
        manifest_size = compress(entry->manifest, EFFORT_QUICK, &manifest).size;

    bool fits = size + manifest_size <= largest_entry();
    if (fits) {
        size_t removed_so_far = batch->removed->size;
        make_room(batch, size + manifest_size);
        if (!manifest.size && batch->removed->size > removed_so_far && !stored_manifest_size(entry))
            compress(entry->manifest, EFFORT_QUICK, &manifest); /* went with its last entry */
        if (manifest.size)
            DB_RUN("INSERT OR IGNORE INTO manifests VALUES (?, ?)",
                   db_bytes(digest_span(&entry->id.manifest)), db_bytes(xspan(&manifest)));
        insert_rows(entry, provenance, size, packed_result);
        batch->count++;
        batch->bytes += size + manifest.size;
    }
    remove_first(batch,
                 DB_QUERY("SELECT id, size, key, manifest FROM entries WHERE key = ?"
                          " ORDER BY used DESC LIMIT 1 OFFSET ?",
                          db_bytes(digest_span(&entry->id.key)), db_int(STORE_VARIANT_LIMIT)));
    buffer_free(&result);
    buffer_free(&manifest);
    return fits;
}

const char *store_put(const struct entry *entry, const struct provenance *provenance,
                      struct buffer *removed)
{
    struct store_batch batch = store_batch_begin(removed);
    bool fits = store_batch_put(&batch, entry, provenance);
    if (!batch.is_writing)
        return NULL;
    store_batch_commit(&batch);
    if (fits || db_trouble())
        return db_trouble();
    return "one is too large for WARMJIT_MAX_SIZE";
}
