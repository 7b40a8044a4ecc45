/* Decides whether a result is portable: whether the result would be the same if the request's
 * base directories were somewhere else (server/manifest/base_dirs.h). A portable result still
 * hits after a source tree has moved. A result is portable if:
 *
 *   - each path that the compiler tried below a base directory came from a path in the request,
 *     and so moves with the base directory (portable_manifest.h);
 *   - no other text that the compiler read names a base directory, and no file that moves can
 *     have put its own name into the code (portable_checks.h), as an assertion does if a kernel
 *     reaches the assertion (reported_paths.h); and
 *   - the log mentions the base directories only in the names of files (portable_text.h).
 *
 * This runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_PORTABLE_H
#define SERVER_WORKER_PORTABLE_H

#include "server/worker/worker.h"

/* Before a snapshot of the compile of `request` is left: reads the headers so far for
 * portable_conclude() and scratch_name_judge(), so that the snapshot's jobs need not. Does nothing
 * if the request needs neither function. */
void portable_prepare(const struct request *request);
/* If `result` is portable, rewrites the paths in `manifest`, the log and the depfile to their
 * portable form. Otherwise pins `manifest` to the base directories as they are now. */
void portable_conclude(const struct worker *worker, const struct request *request,
                       struct result *result, struct manifest *manifest);

#endif
