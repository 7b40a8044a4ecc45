/* The loop of a warm parent or a snapshot: forks a child for each job, and looks after the
 * children. It never reads a request, so every child starts from the same memory. */
#ifndef SERVER_WORKER_SUPERVISOR_H
#define SERVER_WORKER_SUPERVISOR_H

#include "server/worker/worker.h"

/* Returns true in each child, which has its own `temporary`. Returns false when the control socket
 * has closed and no job is left. */
bool supervise(struct worker *worker);
/* For a child, which may have been forked ahead of its job. Afterwards the job's socket has taken
 * the place of the control socket. */
void supervisor_await_job(struct worker *worker);

#endif
