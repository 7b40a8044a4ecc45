/* Looking up a request in the cache, on the loop's thread.
 *
 * The index is the recently used part of the cache, in memory (index_memory.h), with the store
 * behind it (index_load.h). A key has one variant for each manifest that the request has been
 * compiled under, as when a header has had several contents. A lookup hits if the manifest of a
 * variant holds, which means that every path in the manifest is as the compiler saw it. */
#ifndef SERVER_CACHE_INDEX_H
#define SERVER_CACHE_INDEX_H

#include "server/cache/index_memory.h"

enum lookup { LOOKUP_HIT, LOOKUP_MISS, LOOKUP_PARKED };

/* Looks for a result under `key` that is valid for `requester`. Returns
 *
 *     LOOKUP_HIT     and lends the result in `*cached`, counting a use of the entry;
 *     LOOKUP_MISS    and appends to `why` the reason that the key's entries do not serve, if the
 * key has any; LOOKUP_PARKED  if files or the store must be read first. Call again when `waiter` is
 * woken. */
enum lookup index_find(const struct digest *key, const struct requester *requester,
                       struct waiter *waiter, struct cached_result **cached, struct buffer *why);

#endif
