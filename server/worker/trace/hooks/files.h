/* Ways into the hooks on files, for the thread that runs a compiler. */
#ifndef SERVER_WORKER_TRACE_HOOKS_FILES_H
#define SERVER_WORKER_TRACE_HOOKS_FILES_H

#include "common/span.h"

/* Calls `observer` before each open(), fopen() or stat() of this thread, until it is given NULL. */
void files_observe(void (*observer)(const char *path));
/* From now on an fopen() of `path` reads `text`, and is not traced. */
void files_substitute(const char *path, struct span text);

#endif
