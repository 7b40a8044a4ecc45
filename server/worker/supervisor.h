/* The warm parent's loop: forks a child for each job, and looks after the children. It never reads
 * a request, so every child starts from the same memory. */
#ifndef SERVER_WORKER_SUPERVISOR_H
#define SERVER_WORKER_SUPERVISOR_H

#include "server/worker/worker.h"

/* Returns when the control socket has closed and no job is left. */
void supervise(const struct worker *worker);

#endif
