/* Lets snapshots watch and steer the file hooks of files.c. Both settings apply only to the
 * calling thread, which must be the thread that runs the compiler. */
#ifndef SERVER_WORKER_TRACE_HOOKS_FILES_H
#define SERVER_WORKER_TRACE_HOOKS_FILES_H

#include <stdio.h>

#include "common/span.h"

/* Has the hooks call `observer` before each open(), fopen() or stat(). NULL turns that off. */
void files_observe(void (*observer)(const char *path));
/* From now on, an fopen() of `path` reads `text` and is not traced. Neither is copied. */
void files_substitute(const char *path, struct span text);
/* As files_substitute(), but such an fopen() returns whatever `open_stream` does. */
void files_substitute_stream(const char *path, FILE *(*open_stream)(void));

#endif
