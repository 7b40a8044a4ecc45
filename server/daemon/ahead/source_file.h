/* The file of a prediction's source. A compiler program reads its source from a file, which a JIT
 * writes only just before the compile, and often in a new directory.
 *
 * If the file is not there yet and the key leaves the path out (server/manifest/spellings.h), the
 * prediction compiles a copy in the daemon's own directory. As for any such source, the worker pins
 * the entry to the copy's path if the result depends on the path. */
#ifndef SERVER_DAEMON_AHEAD_SOURCE_FILE_H
#define SERVER_DAEMON_AHEAD_SOURCE_FILE_H

#include "server/cache/key.h"

struct source_file;

/* `is_ready` is false if the request cannot be compiled for now. `copy` is NULL if the request's
 * own file has the source, and otherwise the path to compile in its place. */
typedef void source_file_callback(void *owner, bool is_ready, const char *copy);

/* Whether the compiler of `request` would read the source from a file of the user's. */
bool source_file_is_needed(const struct request *request);
/* Checks the file, and calls back later unless the result is freed first. */
struct source_file *source_file_prepare(const struct keyed_request *keyed,
                                        source_file_callback *callback, void *owner);
/* Removes the copy, if there is any. Accepts NULL. */
void source_file_free(struct source_file *file);

#endif
