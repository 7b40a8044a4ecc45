/* Turns a trace, which lists every path that the compiler tried, into the manifest that is
 * stored with the result. Decides which of the paths can affect the result, and whether the
 * manifest holds in any working directory or only in the request's. */
#ifndef SERVER_WORKER_MANIFEST_BUILDER_H
#define SERVER_WORKER_MANIFEST_BUILDER_H

#include "server/worker/trace/trace.h"
#include "server/worker/worker.h"

/* Returns the manifest for the compile of `request`. The manifest borrows from `trace`, and is
 * never freed. */
struct manifest manifest_build(const struct worker *worker, const struct request *request,
                               const struct trace *trace);

#endif
