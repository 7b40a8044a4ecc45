/* Finds the file that a shell would run for a command's name. */
#ifndef CLIENT_PROGRAM_EXECUTABLE_H
#define CLIENT_PROGRAM_EXECUTABLE_H

#include <limits.h>
#include <stdbool.h>

/* Writes the path of the executable `name` to `path`. A name without a slash is looked up on PATH,
 * passing over each file for which `should_skip` returns true; `should_skip` may be NULL. A failure
 * leaves its cause in errno. */
bool executable_find(const char *name, bool (*should_skip)(const char *path), char path[PATH_MAX]);

#endif
