/* Resolves paths as the kernel does, watching each step before looking at it, so that any later
 * change to the answer raises an event. It blocks, and belongs on a pool thread. */
#ifndef SERVER_CACHE_ROUTE_H
#define SERVER_CACHE_ROUTE_H

#include "server/base/table.h"
#include "server/cache/watch.h"

/* Remembers the directories of one round of checks. A zeroed one is ready. */
struct router {
    struct table spots;
};

/* Returns the route of an absolute path for the caller to free, or NULL if any part of it cannot be
 * watched. `listing` adds the names in the directory at its end. */
struct route *router_find(struct router *router, const char *path, bool listing);
void router_free(struct router *router);

#endif
