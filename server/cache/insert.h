/* Turns the output of a compile into an entry, offers the entry to the cache (admission.h), and
 * records the miss for `warmjit explain`. */
#ifndef SERVER_CACHE_INSERT_H
#define SERVER_CACHE_INSERT_H

#include "server/base/waitlist.h"
#include "server/cache/cached_result.h"
#include "server/cache/compile_output.h"
#include "server/cache/key.h"

/* Caches `cached`, the decoded result in `output`, as the answer to `keyed`. Requests can hit the
 * entry as soon as this returns. `why` is the reason for the miss, if index_find() gave one.
 * Retains or copies what it needs, and wakes `stored` once the database has been written. */
void cache_insert_compiled(const struct keyed_request *keyed, const struct compile_output *output,
                           struct cached_result *cached, struct span why, struct waiter *stored);

#endif
