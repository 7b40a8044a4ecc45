/* Finds the file that a shell would run for a command's name, and tells what kind of file that is.
 */
#ifndef CLIENT_PROGRAM_EXECUTABLE_H
#define CLIENT_PROGRAM_EXECUTABLE_H

#include <limits.h>

#include "common/span.h"

/* Writes the path of the executable `name` to `path`. A name without a slash is looked up on PATH,
 * passing over each file for which `should_skip` returns true; `should_skip` may be NULL. A failure
 * leaves its cause in errno. */
bool executable_find(const char *name, bool (*should_skip)(const char *path), char path[PATH_MAX]);

enum { EXECUTABLE_START_SIZE = 2048 };

/* Reads the first bytes of the file `path` into `start`, and returns those bytes. The span is empty
 * if the file cannot be read. */
struct span executable_read_start(const char *path, char start[EXECUTABLE_START_SIZE]);
/* Whether `path` can be expected to load the shim and the tracer: an ELF program that names this
 * process's dynamic loader, and that does not change its user or group. */
bool executable_takes_preloads(const char *path);

#endif
