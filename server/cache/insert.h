/* Takes new entries into the cache: memory at once, the store a moment later. */
#ifndef SERVER_CACHE_INSERT_H
#define SERVER_CACHE_INSERT_H

#include "server/cache/compile_output.h"
#include "server/cache/index.h"
#include "server/cache/key.h"

/* `why` is the reason for the miss if the cache gave one. Retains or
 * copies what it needs, and wakes `stored` once the database has been written. */
void cache_insert(const struct keyed_request *keyed, const struct compile_output *output,
                  struct cached_result *cached, struct span why, struct waiter *stored);

/* Likewise for an array of opened encoded entries from another node, which it takes. Returns how
 * many there were, not counting the condemned ones, which it drops. */
size_t cache_insert_shared(struct buffer *entries);
/* Takes what store_put() has removed to make room, and returns how many entries that was. */
size_t cache_note_evictions(struct buffer *removed);
/* Takes `id` and its key's other entries out of memory, and out of the store if their results there
 * are condemned. */
void cache_remove_condemned(const struct entry_id *id);
/* Has `explain` show a request that got no result here, as "WHAT: REASON". */
void cache_note_uncached(struct span name, const char *what, struct span reason);

#endif
