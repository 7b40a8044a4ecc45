/* Resolves a path step by step, as the kernel does, into a resolution (watch.h). Each step is
 * watched before being examined, so that any later change to the answer raises an event. These
 * calls block, and belong on a pool thread. */
#ifndef SERVER_CACHE_PATH_RESOLUTION_H
#define SERVER_CACHE_PATH_RESOLUTION_H

#include "server/base/table.h"
#include "server/cache/watch.h"

/* Remembers the directories that have been resolved in one batch of checks. Zero the struct to
 * begin. */
struct resolver {
    struct table nodes;
};

/* Returns the resolution of an absolute path, for the caller to free; or NULL if any step cannot be
 * watched. If `listing` is set and the path names a directory, the directory's list of names is a
 * step too. */
struct path_resolution *resolver_resolve(struct resolver *resolver, const char *path, bool listing);
void resolver_free(struct resolver *resolver);

#endif
