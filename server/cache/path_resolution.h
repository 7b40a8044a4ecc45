/* Resolves paths as the kernel does, watching each step before looking at it, so that any later
 * change to the answer raises an event. It blocks, and belongs on a pool thread. */
#ifndef SERVER_CACHE_PATH_RESOLUTION_H
#define SERVER_CACHE_PATH_RESOLUTION_H

#include "server/base/table.h"
#include "server/cache/watch.h"

/* Remembers the directories of one round of checks. A zeroed one is ready. */
struct resolver {
    struct table nodes;
};

/* Returns the resolution of an absolute path for the caller to free, or NULL if any part of it
 * cannot be watched. `listing` adds the names in the directory at its end. */
struct path_resolution *resolver_resolve(struct resolver *resolver, const char *path, bool listing);
/* Whether resolver_resolve() has found that `path` leads through /proc/self. */
bool resolver_found_personal(const struct resolver *resolver, const char *path);
void resolver_free(struct resolver *resolver);

#endif
