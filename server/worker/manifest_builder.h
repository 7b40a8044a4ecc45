/* Turns a trace into a manifest: decides which of its dependencies bear on the result, and for
 * which working directories they speak. */
#ifndef SERVER_WORKER_MANIFEST_BUILDER_H
#define SERVER_WORKER_MANIFEST_BUILDER_H

#include "server/worker/trace/trace.h"
#include "server/worker/worker.h"

/* The manifest borrows from the trace, and is never freed. */
struct manifest manifest_build(const struct worker *worker, const struct request *request,
                               const struct trace *trace);

#endif
