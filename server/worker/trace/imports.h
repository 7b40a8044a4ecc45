/* The trace knows only the calls that pass through the hooks. This module compares the functions
 * that a compiler's libraries import with the hooked functions, so that a compiler with another
 * way to reach a file is not cached. */
#ifndef SERVER_WORKER_TRACE_IMPORTS_H
#define SERVER_WORKER_TRACE_IMPORTS_H

#include "common/loaded.h"

/* Call before the compiler is loaded. The libraries that are loaded at this point are the
 * worker's own, and are not checked. */
void imports_begin(void);
/* Returns why a library that was loaded after imports_begin() could read a file unseen, or NULL.
 * The caller frees the string. `excused` lists functions that need no hook, with a space before
 * and after each name. */
char *imports_find_unhooked(const char *excused);

#endif
