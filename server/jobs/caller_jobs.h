/* Single flight for a compiler that runs in its caller's process, such as Triton. Its jobs take
 * leases like any other, but no slot and no worker.
 *
 * When a job may run, the first of its waiters is told to compile, and goes on waiting. That caller
 * makes a second request with what it has `made`, which ends the job. If it hangs up first, or
 * takes too long, the job fails and the others ask again. */
#ifndef SERVER_JOBS_CALLER_JOBS_H
#define SERVER_JOBS_CALLER_JOBS_H

#include "server/jobs/job_queue.h"

/* These are the scheduler's calls of the same names, for such a waiter. */
void caller_jobs_open(int64_t time_limit);
void caller_jobs_submit(struct job_waiter *waiter);
void caller_jobs_cancel(struct job_waiter *waiter);
void caller_jobs_expire(void);

#endif
