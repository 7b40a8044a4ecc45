/* Adds entries to the store (store.h) and evicts entries, keeping the files within the size limit.
 * These calls block, and belong in database tasks.
 *
 * A commit writes every page that it has touched, and an entry touches a page in each table and
 * index. So long work goes in batches, whose entries share a transaction and most of those pages.
 * A batch ends when other work is waiting for the database, and before its pages in SQLite's log
 * could take the files past the size limit.
 *
 * Each function appends a `struct entry_id` to `removed` for each entry that it has evicted. */
#ifndef SERVER_CACHE_STORE_WRITE_H
#define SERVER_CACHE_STORE_WRITE_H

#include "server/cache/entry.h"
#include "server/cache/origin.h"

/* The members are private. */
struct store_batch {
    struct buffer *removed;
    size_t removed_before; /* the size of `removed` when the batch began */
    int64_t began;
    bool is_writing; /* the transaction has begun */
    uint64_t count;  /* of the entries that have been added or removed */
    uint64_t bytes;  /* of those entries */
    uint64_t log_room;
};

enum eviction { EVICTION_DONE, EVICTION_UNFINISHED, EVICTION_FAILED };

/* Returns an empty batch, which must be committed before the database task ends. */
struct store_batch store_batch_begin(struct buffer *removed);
/* Writes `entry` and its origin, in place of any entry with the same id. Only admission.c, and
 * repair.c for entries that were admitted before, may call this. Returns false if the entry is too
 * large. A result that has been condemned since its admission is skipped. */
bool store_batch_put(struct store_batch *batch, const struct entry *entry,
                     const struct provenance *provenance);
bool store_batch_is_full(const struct store_batch *batch);
/* Returns false if the database could not be written. Nothing has then been added or removed. */
bool store_batch_commit(struct store_batch *batch);

/* Writes a batch of one entry. Returns a static string that says why the entry will not outlast the
 * daemon, or NULL. */
const char *store_put(const struct entry *entry, const struct provenance *provenance,
                      struct buffer *removed);

/* Removes a batch of entries, the least recently used first. Returns EVICTION_DONE once the
 * remaining entries fit in `size_limit` and were all used after `used_after`. Returns
 * EVICTION_FAILED if the database cannot be written, or if damage keeps the store over the limit.
 */
enum eviction store_evict(uint64_t size_limit, int64_t used_after, struct buffer *removed);
/* Like store_evict() with a limit of 0, but far quicker. The last step removes all the remaining
 * entries without listing them in `removed`. */
enum eviction store_clear(struct buffer *removed);

#endif
