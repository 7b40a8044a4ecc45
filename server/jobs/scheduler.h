/* Turns misses into jobs: as many at once as there are slots, each key once, clients in turn.
 * Idle cores test snapshots. */
#ifndef SERVER_JOBS_SCHEDULER_H
#define SERVER_JOBS_SCHEDULER_H

#include "server/jobs/job_queue.h"

/* A caller that compiles for itself takes no slot, and has `time_limit`, unless that is 0. */
void scheduler_open(unsigned slots, int64_t time_limit);
/* From now on, nothing is started that no request waits for. */
void scheduler_drain(void);

/* The waiter's toolchain must have a parent, if it needs one. Its `job_ended` is called once, never
 * before this returns, unless it is cancelled. */
void scheduler_submit(struct job_waiter *waiter);
/* Also frees what the scheduler has put in a waiter, so call it at the end of every one's life. */
void scheduler_cancel(struct job_waiter *waiter);

/* Ends a compile that no one has waited for in `grace` nanoseconds, if it holds up a request or the
 * exit. Also looks at the memory again. */
void scheduler_expire(int64_t grace);

/* Jobs that hold a slot. */
size_t scheduler_running(void);
size_t scheduler_queued(void);

#endif
