/* Decides whether a path that is only handed to a reporter (reporters.h) has reached a result.
 *
 * NVIDIA's compilers and the host's pass the path to the reporter by address, so a call that was
 * kept leaves the whole string in the data. The search is for the file's name after a slash, and
 * not for the directory, which a compiler may have respelled. Device code in a fatbin may be
 * compressed, so the PTX that nvcc made the fatbin from is searched instead.
 *
 * AMD's reporters are inlined, and a string can dissolve into the instructions' operands. There the
 * code must have no reporter at all. Any other kind of output counts as holding the path.
 *
 * This runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_REPORTED_PATHS_H
#define SERVER_WORKER_REPORTED_PATHS_H

#include "protocol/result.h"
#include "server/worker/file_macros.h"

/* Returns a description of the first of the `uses`' reports that may have affected `result`, or
 * NULL if none has. `request` has the real paths. */
char *reported_paths_find(const struct request *request, const struct result *result,
                          const struct path_uses *uses);

#endif
