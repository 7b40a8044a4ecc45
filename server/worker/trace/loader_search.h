/* The places in which the dynamic loader looks for a library. The loader calls no function that a
 * hook could see, so its search is repeated here. */
#ifndef SERVER_WORKER_TRACE_LOADER_SEARCH_H
#define SERVER_WORKER_TRACE_LOADER_SEARCH_H

#include "common/base.h"

/* Calls `exists` for each path that the loader tries when the library or program with the handle
 * `opener` asks for `name`, up to the library itself. `exists` returns whether anything is at the
 * path. If the search gets as far as the loader's cache, one of the paths stands for the cache; see
 * loader_cache.h. Returns false if the loader will not tell. */
bool loader_search(void *opener, const char *name, bool (*exists)(const char *path));

#endif
