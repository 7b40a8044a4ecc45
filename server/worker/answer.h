/* What a job sends back: a result, and the manifest that says how long it holds. */
#ifndef SERVER_WORKER_ANSWER_H
#define SERVER_WORKER_ANSWER_H

#include "server/worker/worker.h"

/* Ends the trace, and begins a "done" frame. Fails if the trace shows that the caller's own
 * compiler might have answered otherwise. */
bool answer_put(struct writer *writer, const struct worker *worker, const struct request *request,
                struct result *result, struct error *error);

#endif
