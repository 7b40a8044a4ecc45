/* Serves a single request, in the child process that was forked for the request.
 *
 * The child enters the caller's working directory, starts a trace of file accesses, applies the
 * source tools, and calls the compiler's back end. The child then sends the answer (answer.h)
 * and exits, so nothing that a job allocates is ever freed. */
#ifndef SERVER_WORKER_JOB_H
#define SERVER_WORKER_JOB_H

#include "server/worker/worker.h"

/* Reads a "job" frame from WORKER_CONTROL_FD, does the work, sends the answer, and exits. */
_Noreturn void job_serve(struct worker *worker);

#endif
