/* Entries on disk: each a result, filed under a request key and the manifest that it depends on.
 * These calls block, and belong in database tasks. index.h is their face on the loop. */
#ifndef SERVER_CACHE_STORE_H
#define SERVER_CACHE_STORE_H

#include "protocol/wire.h"
#include "server/cache/entry.h"
#include "server/manifest/manifest.h"

/* More manifests than this for one key, and the least recently used go. */
enum { STORE_VARIANT_LIMIT = 256 };

struct stored_variant {
    struct digest id;
    /* One of these two is set, and is the caller's to free. See concealed.h. */
    struct manifest *manifest;
    struct buffer concealed;
    int64_t compile_time;
};

struct entry_use {
    struct entry_id id;
    int64_t time;
    uint64_t hits;
};

struct store_walk {
    int64_t row;
    int64_t last_row;
    bool ended;
};

enum eviction { EVICTION_DONE, EVICTION_UNFINISHED, EVICTION_FAILED };

struct store_totals {
    uint64_t entries;
    uint64_t bytes;
};

/* Appends a `struct stored_variant` for each entry under `key`, the most recently used first;
 * but not for those whose manifests are among the digests in `known`. */
void store_variants(const struct digest *key, struct span known, struct buffer *variants);
/* Whether that would append any. */
bool store_has_others(const struct digest *key, struct span known);
/* Fails if the entry has gone, is damaged or is condemned. The writer then removes it. */
bool store_result(const struct entry_id *id, struct buffer *result);
/* Likewise, for all of an entry. There is nothing to free if it fails. */
bool store_encoded_entry(const struct entry_id *id, struct encoded_entry *encoded);
bool store_has(const struct entry_id *id);
/* Gives the next of the entries that were there when a zeroed `walk` began, the oldest first.
 * Returns false after the last. */
bool store_walk_on(struct store_walk *walk, struct entry_id *id);
void store_note_uses(const struct entry_use *uses, size_t count);

/* Both append a `struct entry_id` to `removed` for each entry that they remove. The first returns
 * why the entry will not outlast the daemon, in words that do; or NULL. A condemned result is
 * passed over. */
const char *store_put(const struct entry *entry, struct buffer *removed);
/* Removes a few entries, the least recently used first. It is done when the rest fit in
 * `size_limit` and were all used after `used_after`. It fails, and removes none, if the database
 * cannot be written. */
enum eviction store_evict(uint64_t size_limit, int64_t used_after, struct buffer *removed);

/* Both append what a row holds, and fail if it is damaged. */
bool store_unpack_manifest(const struct digest *id, struct span packed, struct buffer *manifest);
bool store_unpack_result(const struct entry_id *id, struct span seal, struct span packed,
                         struct buffer *result);
void store_remove_damaged(const struct entry_id *id);
/* How many damaged entries have been removed since the last call. */
uint64_t store_take_damage(void);

struct store_totals store_totals(void);
/* Writes an array of maps, for the most recently used `limit` entries. */
void store_list(struct writer *writer, uint64_t limit);

#endif
