/* A job: the compile of one request, for whoever waits for its key. A job copies what it needs of
 * the request that it was started for, whose client may go at any time.
 *
 *     NEW -> CLAIMING -> RUNNING -> STORING -> ENDED
 *                     -> WATCHING -----------> ENDED
 *
 * A job that takes no lease skips CLAIMING, and from any state it may go straight to ENDED.
 *
 * Where the compiler is the caller's, a job that is RUNNING has no worker. It waits to be supplied.
 */
#ifndef SERVER_JOBS_JOB_H
#define SERVER_JOBS_JOB_H

#include "server/cache/cached_result.h"
#include "server/jobs/attempt.h"
#include "server/jobs/toolchain.h"

enum job_state {
    JOB_NEW,
    JOB_CLAIMING, /* it is asking for the lease on its key */
    JOB_WATCHING, /* another daemon has that lease, and this one waits for its entry */
    JOB_RUNNING,
    JOB_STORING, /* it has a result, which is on its way to the database */
    JOB_ENDED,   /* it is freed when the loop next turns */
};

struct job {
    struct keyed_request keyed;
    struct toolchain *toolchain;
    struct outline *outline; /* NULL if it is to be compiled plainly */
    enum job_state state;
    void (*moved)(struct job *job, enum job_state from);
    moment began;

    /* Its result, once it has ended. With neither of the first two, nothing was compiled: the
     * toolchain has changed, or another daemon had the lease. */
    struct cached_result *cached;
    const struct error *error; /* only until `moved` returns */
    bool leased_elsewhere;
    bool watched;         /* and it waited for that one */
    bool holder_too_slow; /* so that its waiters will not wait for another daemon again */
    bool deferred;        /* it has made way for others */
    char *remote_trouble; /* a warning about its request's remote cache, or NULL */
    int64_t run_time;

    /* job.c's. */
    uv_timer_t timer;
    char *miss_reason;
    struct lease *lease;
    struct attempt attempt;
    bool is_attempting;
    int64_t forked; /* by clock_now() */
    struct waiter stored;

    /* job_queue.c's. */
    struct key_group *group;
    LIST_ENTRY(job) group_link;
    TAILQ_HEAD(job_waiters, job_waiter) waiters;

    /* scheduler.c's. */
    LIST_ENTRY(job) running_link;
    int64_t abandoned;           /* when it was first seen to have no waiters, or 0 */
    struct job_waiter *claimant; /* whose caller is compiling it */
};

LIST_HEAD(running_jobs, job);

static inline bool is_callers_compile(const struct request *request)
{
    return request->toolchain.compiler->runner == &caller_runner;
}

/* It retains all three. `moved` is called after each change of state. */
struct job *job_new(const struct keyed_request *keyed, struct toolchain *toolchain,
                    struct outline *outline, void (*moved)(struct job *job, enum job_state from));

/* Lets it compile before its compiler has been tested; see struct attempt. */
void job_presume(struct job *job);
/* It may end before this returns. `miss_reason` is for `explain`, and may be empty. */
void job_start_compile(struct job *job, struct span miss_reason, bool takes_lease);
/* Ends one that is running, with this error. */
void job_kill(struct job *job, const struct error *error);
/* Ends one that is running with no result and no error, so that its waiters ask again. */
void job_defer(struct job *job);
/* Gives one that is running what a caller has `made`; see protocol/request.h. */
void job_supply(struct job *job, struct span made);

#endif
