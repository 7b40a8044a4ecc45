/* The store: the cache's entries on disk. Each entry is a result, filed under a request's key and
 * the manifest that the result depends on. These calls block, and belong in database tasks. The
 * loop reads the store through index.h, and adds entries through admission.h, which writes
 * them with store_write.h. */
#ifndef SERVER_CACHE_STORE_H
#define SERVER_CACHE_STORE_H

#include "common/array.h"
#include "protocol/wire.h"
#include "server/cache/entry.h"
#include "server/cache/origin.h"
#include "server/manifest/manifest.h"

/* A key keeps at most this many entries. Beyond that, the least recently used is removed. */
enum { STORE_VARIANT_LIMIT = 256 };

/* An entry without its result. */
struct stored_variant {
    struct digest id; /* of the manifest */
    /* Exactly one of the next two members is set, and the caller must free it. See concealed.h. */
    struct manifest *manifest;
    struct buffer concealed;
    int64_t compile_time;
    int64_t spared_time;
};

struct stored_variants ARRAY_OF(struct stored_variant);

/* The hits on an entry since the store was last told, and the time of the latest. */
struct entry_use {
    struct entry_id id;
    int64_t time;
    uint64_t hits;
};

/* The position of store_walk_on(). Zero the struct to begin. */
struct store_walk {
    int64_t row;
    int64_t last_row;
    bool ended;
};

struct store_totals {
    uint64_t entries;
    uint64_t bytes;
};

/* Adds the entries under `key` to `variants`, the most recently used first. Skips each entry whose
 * manifest is among the digests packed in `known`. */
void store_variants(const struct digest *key, struct span known, struct stored_variants *variants);
/* Whether store_variants() would add any entry. */
bool store_has_others(const struct digest *key, struct span known);
/* Appends the entry's encoded result to `result`. Fails if the entry is missing, damaged or
 * condemned. On the writer's connection, a damaged or condemned entry is also removed. Sets
 * `provenance` from the same row, even if another daemon is replacing the entry. */
bool store_result(const struct entry_id *id, struct buffer *result, struct provenance *provenance);
/* Like store_result(), but reads the whole entry. After a failure there is nothing to free. */
bool store_encoded_entry(const struct entry_id *id, struct encoded_entry *encoded);
bool store_has(const struct entry_id *id);
/* Returns a zeroed struct if the store lacks the entry. */
struct provenance store_provenance(const struct entry_id *id);
/* Sets `id` to the next of the entries that existed when the walk began, the oldest first. Returns
 * false after the last entry. */
bool store_walk_on(struct store_walk *walk, struct entry_id *id);
void store_note_uses(const struct entry_use *uses, size_t count);

/* These decompress a column's value, `packed`, into the last argument. They fail if the value is
 * damaged. */
bool store_unpack_manifest(const struct digest *id, struct span packed, struct buffer *manifest);
bool store_unpack_result(const struct entry_id *id, struct span seal, struct span packed,
                         struct buffer *result);
void store_remove_damaged(const struct entry_id *id);
/* Returns how many damaged entries have been removed since the last call. */
uint64_t store_take_damage(void);

struct store_totals store_totals(void);
/* Writes the array that `warmjit ls` shows: a map for each of the `limit` most recently used
 * entries. */
void store_list(struct writer *writer, uint64_t limit);

#endif
