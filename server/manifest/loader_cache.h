/* What the dynamic loader's cache, which ldconfig writes, says about one library.
 *
 * A manifest cannot depend on the whole cache: a compute node has the GPU's driver in its cache and
 * a login node does not, and the two must share entries. So the manifest names a path below the
 * cache, such as "/etc/ld.so.cache/libc.so.6", which stands for the cache's rows for that library.
 * Watching such a path watches the cache. Safe on any thread. */
#ifndef SERVER_MANIFEST_LOADER_CACHE_H
#define SERVER_MANIFEST_LOADER_CACHE_H

#include "common/buffer.h"

#define LOADER_CACHE "/etc/ld.so.cache"

/* Returns the library's name if `path` is such a path, or else no span. */
struct span loader_cache_library(const char *path);
/* Appends to `paths` each path that the cache gives for `library`, with a NUL, in the loader's
 * order. A system without a cache gives none. Returns false if the cache cannot be read. */
bool loader_cache_look_up(struct span library, struct buffer *paths);

#endif
