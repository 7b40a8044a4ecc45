/* Lists the paths at which the dynamic loader looks for a library. The loader calls no function
 * that a hook could see, so this module repeats the loader's search. */
#ifndef SERVER_WORKER_TRACE_LOADER_SEARCH_H
#define SERVER_WORKER_TRACE_LOADER_SEARCH_H

#include "common/base.h"

/* Calls `exists` for each path that the loader tries when the library or program with the handle
 * `opener` asks for `name`, and stops where the library is found. `exists` returns whether
 * anything is at the path. If the search reaches the loader's cache, `exists` is also given a
 * path that stands for the cache; see loader_cache.h. Returns false if the loader will not give
 * its search list. */
bool loader_search(void *opener, const char *name, bool (*exists)(const char *path));

#endif
