/* The cache as the loop sees it: recently used entries in memory, and the store behind them.
 *
 * A key has one variant for each manifest that it has been compiled under. Finding a result means
 * finding the variant whose manifest holds. */
#ifndef SERVER_CACHE_INDEX_H
#define SERVER_CACHE_INDEX_H

#include "server/cache/cached_result.h"
#include "server/cache/checked_manifest.h"
#include "server/cache/store.h"

enum lookup { LOOKUP_HIT, LOOKUP_MISS, LOOKUP_PARKED };

/* LOOKUP_HIT lends `*cached`, and counts a use of it. LOOKUP_MISS appends to `why` what makes the
 * latest variant stale, if there is one. LOOKUP_PARKED has parked `waiter`. */
enum lookup index_find(const struct digest *key, const struct requester *requester,
                       struct waiter *waiter, struct cached_result **cached, struct buffer *why);

/* Adds `entry` to memory, and retains `checked` and `cached`, which are its manifest and its
 * result. `checked` may be NULL for a concealed manifest. Storing the entry is the caller's
 * business. */
void index_add(const struct entry *entry, struct checked_manifest *checked,
               struct cached_result *cached);
/* Appends the digest of each manifest that is in memory for `key`. */
void index_manifests(const struct digest *key, struct buffer *ids);
/* Says that the store has gained entries under `key` which are not in memory. */
void index_reread(const struct digest *key);
/* Drops the variants that the store has removed, given as an array of `struct entry_id`. */
void index_forget(const struct buffer *removed);
/* Drops every variant, also of the keys that requests are waiting for. */
void index_forget_all(void);

/* Tells the store which entries have been used. Do this before anything that evicts. */
void index_save_uses(void);
/* Drops the least recently used keys until the rest fit in `limit` bytes. */
void index_trim(size_t limit);
size_t index_footprint(void);

#endif
