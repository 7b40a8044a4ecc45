/* The trace knows only what passes through the hooks. This compares what a compiler's libraries
 * import with those, so that a compiler with another way to a file is not cached. */
#ifndef SERVER_WORKER_TRACE_IMPORTS_H
#define SERVER_WORKER_TRACE_IMPORTS_H

#include "common/loaded.h"

/* Call before the compiler is loaded. The libraries that are there now are the worker's own. */
void imports_begin(void);
/* Why the libraries that have been loaded since could read a file unseen; or NULL. The caller frees
 * it. The functions in `excused`, each between spaces, need no hook. */
char *imports_find_unhooked(const char *excused);
/* Whether it imports a file function that release 0.1 did not hook. */
bool imports_escaped_first_hooks(const struct loaded *library);

#endif
