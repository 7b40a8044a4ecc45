/* The loop of a warm parent, and of a snapshot: forks a child for each job, and looks after the
 * children.
 *
 * A job arrives as a socket that is passed over the control socket. The supervisor never reads
 * the request, so every child starts from the same memory. The supervisor keeps a copy of each
 * job's socket for two purposes: to kill the child if the other end hangs up, and to send an
 * error if the child dies.
 *
 * While a core is free, the supervisor keeps a spare child ready for the next job
 * (job_process.h). */
#ifndef SERVER_WORKER_SUPERVISOR_H
#define SERVER_WORKER_SUPERVISOR_H

#include "server/worker/worker.h"

/* Runs the loop. Returns true in each child, which must call job_process_await_job() before
 * reading its job. Returns false in the supervisor, once the control socket has closed and no
 * job is left. */
bool supervise(struct worker *worker);

#endif
