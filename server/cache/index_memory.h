/* The entries that the index holds in memory: a slot for each recently used key, and in the slot a
 * variant for each of the key's entries. This module adds and drops them, accounts for their memory
 * and tells the store which entries were hit. index.h searches them. For the loop's thread. */
#ifndef SERVER_CACHE_INDEX_MEMORY_H
#define SERVER_CACHE_INDEX_MEMORY_H

#include "server/base/table.h"
#include "server/cache/cached_result.h"
#include "server/cache/checked_manifest.h"
#include "server/cache/store.h"

/* Appends to `ids` the digest of each manifest that is in memory for `key`. */
void index_manifests(const struct digest *key, struct buffer *ids);
/* Likewise, but leaves out the entries that are known not to satisfy `trusted_keys`, since a bundle
 * or a store may have a signed entry with the same id. */
void index_trusted_manifests(const struct digest *key, struct span trusted_keys,
                             struct buffer *ids);
/* Lends the result of the entry `id` if that is in memory, and otherwise returns NULL. The entry
 * may be stale, so the result is only good for a guess. */
const struct result *index_peek(const struct entry_id *id);
/* Says that the store has gained entries under `key`, so that a lookup must read the store again
 * before it can miss. */
void index_reread(const struct digest *key);
/* Drops the variant for `id`, if that is in memory. */
void index_forget_entry(const struct entry_id *id);
/* Does so for each `struct entry_id` in `removed`. */
void index_forget(const struct buffer *removed);
/* Drops every variant, also of the keys that requests are waiting for. */
void index_forget_all(void);

/* Tells the store which entries have been hit, and when. Call this before anything that evicts. */
void index_save_uses(void);
/* Drops the least recently used keys until the rest fit in `limit` bytes. */
void index_trim(size_t limit);
/* Returns the bytes of memory that the index holds, with its manifests. */
size_t index_footprint(void);

/* ---- For index.c, index_load.c and admission.c. ---- */

/* Only admission_judge() changes this. */
enum variant_standing {
    VARIANT_UNJUDGED, /* no request has yet matched the manifest */
    VARIANT_ORDINARY,
    VARIANT_RETIRED, /* never served. It stays to explain the miss, and is not fetched again */
};

/* One entry, in memory. */
struct variant {
    struct key_slot *slot;
    TAILQ_ENTRY(variant) link;
    struct digest manifest; /* the digest of the stored form, which is half of the entry's id */
    /* A concealed manifest (concealed.h) waits here for a request's variables, and `checked` is
     * NULL until then. With neither set, the manifest could not be revealed, and never holds. */
    struct buffer concealed;
    struct checked_manifest *checked;
    struct cached_result *cached; /* NULL until a request needs the result */
    bool is_loading;              /* the store has been asked for the result */
    enum variant_standing standing;
    char *why_retired;
    int64_t compile_time;
    int64_t spared_time;
    uint64_t unsaved_hits; /* hits that the store has not been told of */
    int64_t last_used;
    TAILQ_ENTRY(variant) unsaved_link; /* in use while `unsaved_hits` is not 0 */
};

TAILQ_HEAD(variant_list, variant);

/* All that is in memory for one key. Any variant can be a hit. But other daemons add to the store,
 * so a request misses only if the store has been asked for more variants since the request came. */
struct key_slot {
    struct table_entry entry;
    struct digest key;
    moment writer_asked; /* when the database's writer last looked for variants; or 0 */
    moment reader_asked; /* likewise for the read-only connection */
    bool is_loading;
    struct variant_list variants; /* the most recently used first */
    struct waitlist waiters;      /* requests that wait for a read of the store */
    /* The latest entry for the key that admission has refused for its signature, to explain a miss.
     */
    struct {
        moment when; /* or 0 */
        enum entry_origin origin;
        const char *objection;
    } refused;
    TAILQ_ENTRY(key_slot) link;
};

/* Returns the slot of `key`, which is created if need be and now counts as most recently used. */
struct key_slot *slot_use(const struct digest *key);

/* Returns the slot's variant whose manifest has this digest, or NULL. */
struct variant *variant_find(const struct key_slot *slot, const struct digest *manifest);
/* Likewise, but adds the variant if there is none. A new variant retains `checked`, or copies
 * `concealed` if `checked` is NULL. */
struct variant *variant_find_or_add(struct key_slot *slot, const struct digest *manifest,
                                    struct checked_manifest *checked, struct span concealed);
/* Retains `cached`, which may be NULL, in place of the variant's present result. */
void variant_set_result(struct variant *variant, struct cached_result *cached);
/* Reveals a concealed manifest with the variables of `request`; every request with the variant's
 * key has the same variables. Returns whether the variant now has a checked manifest. */
bool variant_reveal(struct variant *variant, const struct request *request);
/* Returns signature_objection() for the variant's result. Returns NULL if the result is not in
 * memory, or if the variant is retired anyway. */
const char *variant_objection(const struct variant *variant, struct span trusted_keys);
void variant_note_hit(struct variant *variant);
void variant_drop(struct variant *variant);

/* Adds `entry` to memory, for cache_admit() alone. Retains `checked` and `cached`, which are the
 * entry's manifest and result. `checked` may be NULL if the manifest is concealed. */
void index_add(const struct entry *entry, struct checked_manifest *checked,
               struct cached_result *cached);

#endif
