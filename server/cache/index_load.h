/* Loads entries from the store into the index, off the loop.
 *
 * A key's manifests are loaded first, and a result only when a request has matched its manifest. If
 * the database's writer is busy, the read-only connection (database_reader.h) is tried first. */
#ifndef SERVER_CACHE_INDEX_LOAD_H
#define SERVER_CACHE_INDEX_LOAD_H

#include "server/cache/index_memory.h"

/* Adds the stored variants of the slot's key that are not in memory, and parks `waiter` until that
 * is done. Joins a read that is under way. */
void index_load_variants(struct key_slot *slot, const struct requester *requester,
                         struct waiter *waiter);
/* Likewise for the result of `variant`. If the store no longer has a sound result, the variant is
 * dropped. */
void index_load_result(struct variant *variant, const struct requester *requester,
                       struct waiter *waiter);

#endif
