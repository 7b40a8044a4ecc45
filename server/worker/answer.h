/* Builds the frame that a job sends back: the compiler's result, and the manifest, which lists
 * the files that the result depends on. */
#ifndef SERVER_WORKER_ANSWER_H
#define SERVER_WORKER_ANSWER_H

#include "server/worker/worker.h"

/* Ends the trace, and begins a "done" frame in `writer`, to which the caller may add fields. May
 * change `result`, by withholding the result or making its paths portable. Returns false with
 * `error` if the trace shows that the caller's own compiler might have answered differently. */
bool answer_put(struct writer *writer, const struct worker *worker, const struct request *request,
                struct result *result, struct error *error);

#endif
