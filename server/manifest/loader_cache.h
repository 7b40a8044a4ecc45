/* Looks up a library in the dynamic loader's cache, the file that ldconfig writes.
 *
 * A manifest cannot depend on that whole file: a compute node lists the GPU's driver there and a
 * login node does not, yet the two nodes must share entries. So a manifest names a virtual path
 * below the file, such as "/etc/ld.so.cache/libc.so.6", which stands for just the rows about that
 * library. Watching a virtual path watches the file. Safe on any thread. */
#ifndef SERVER_MANIFEST_LOADER_CACHE_H
#define SERVER_MANIFEST_LOADER_CACHE_H

#include "common/buffer.h"

#define LOADER_CACHE "/etc/ld.so.cache"

/* Returns the library's name if `path` is such a virtual path, or else a span whose data is
 * NULL. */
struct span loader_cache_library(const char *path);
/* Appends to `paths` each path that the loader's cache gives for `library`, followed by a NUL, in
 * the loader's order. Appends nothing on a system without a cache. Returns false if the cache
 * cannot be read. */
bool loader_cache_look_up(struct span library, struct buffer *paths);
/* Does the same with `file` as the bytes of the cache. Returns false if they are malformed. */
bool loader_cache_find_paths(struct span file, struct span library, struct buffer *paths);

#endif
