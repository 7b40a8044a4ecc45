/* Turns misses into jobs, for every runner: each key once, clients in turn, live requests before
 * background requests, and no more compiles at a time than there are slots.
 *
 * Predictions come last, and get only the slots and the memory that nothing else wants. They run at
 * normal priority, since a process cannot regain priority and a program may come to wait for the
 * result. Instead, a prediction that gets in the way is interrupted. */
#ifndef SERVER_JOBS_SCHEDULER_H
#define SERVER_JOBS_SCHEDULER_H

#include "server/jobs/job.h"
#include "server/jobs/job_queue.h"

/* A request that wants a job's result. It is a member of its owner, which starts it zeroed, and may
 * submit it several times. */
struct job_waiter {
    /* Set by the owner, and left unchanged from scheduler_submit() until `job_ended`. */
    struct run_request request;
    uint64_t client;         /* the requests of one client share a turn */
    struct span miss_reason; /* for `warmjit explain`; may be empty */
    /* The waiter is outside the queue by then. The function may submit or cancel any waiter. */
    void (*job_ended)(struct job_waiter *waiter, const struct job_outcome *outcome);
    /* Asks the waiter's client to compile in its own process. */
    void (*ask_caller)(struct job_waiter *waiter);

    /* The scheduler's. The owner may read `is_leader`. */
    bool is_leader; /* the waiter's latest job compiled on its behalf, and was not merely joined */
    unsigned lease_waits;
    struct queue_waiter queued;
};

/* `time_limit` is WARMJIT_JOB_TIMEOUT in nanoseconds, or 0 for none. `can_spare` says whether the
 * node and the cgroup have room for `size` more bytes. */
void scheduler_open(unsigned slot_count, int64_t time_limit, bool (*can_spare)(uint64_t size));
/* From now on, starts nothing that no request waits for. */
void scheduler_drain(void);

/* Has a job compile the waiter's request, which its runner must have prepared. Calls `job_ended`
 * once, never before this returns, unless the waiter is cancelled. */
void scheduler_submit(struct job_waiter *waiter);
/* Takes the waiter out of the queue or its job, if it is in either, and frees what the scheduler
 * has put in the waiter. Call this at the end of every waiter's life. */
void scheduler_cancel(struct job_waiter *waiter);

/* Call this regularly. Polls the running jobs. Also ends a compile that no request has waited for
 * in `grace` nanoseconds, if that compile holds up a request or the daemon's exit. */
void scheduler_tick(int64_t grace);

/* How many jobs hold a slot, and how many requests wait for a job to start. */
size_t scheduler_running(void);
size_t scheduler_queued(void);

#endif
