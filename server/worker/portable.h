/* Whether a result would be the same if the request's base directories were elsewhere; see
 * server/manifest/base_dirs.h. It would, if:
 *
 *   - each path that was tried below one came from a path in the request, and so moves with it;
 *   - no other text that the compiler read names one;
 *   - no file that moves can have put its own name in the code; and
 *   - the log has them only as the names of files. */
#ifndef SERVER_WORKER_PORTABLE_H
#define SERVER_WORKER_PORTABLE_H

#include "server/worker/worker.h"

/* Makes the manifest and the log portable if so, and else pins the manifest. It runs in a job. */
void portable_conclude(const struct worker *worker, const struct request *request,
                       struct result *result, struct manifest *manifest);

#endif
