/* The start of a worker: reads the "load" frame, loads the compiler, and answers "loaded" or
 * "error" (protocol/worker.h).
 *
 * A worker that serves the daemon also runs a small warm-up compile. The compiler's one-time
 * initialisation is then done in the parent, and every job inherits the outcome. */
#ifndef SERVER_WORKER_STARTUP_H
#define SERVER_WORKER_STARTUP_H

#include "server/worker/worker.h"

/* Fills in `worker`, which must be zeroed. Returns false if the worker cannot take jobs. */
bool startup_run(struct worker *worker);

#endif
