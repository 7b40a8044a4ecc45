/* A job: one compile of one key, from the lease to the stored entry. The job's runner does the
 * compiling. A job copies what it needs of the request that it was started for, because that
 * request's client may go at any time.
 *
 *     NEW -> CLAIMING -> RUNNING -> STORING -> ENDED
 *                     -> WATCHING -----------> ENDED
 *
 * A job that takes no lease skips CLAIMING. Any state may lead straight to ENDED. */
#ifndef SERVER_JOBS_JOB_H
#define SERVER_JOBS_JOB_H

#include "server/runners/runner.h"

enum job_state {
    JOB_NEW,
    JOB_CLAIMING, /* asking for the lease on the key */
    JOB_WATCHING, /* another daemon has the lease, and this daemon waits for its entry */
    JOB_RUNNING,  /* the runner is compiling */
    JOB_STORING,  /* the result is on its way to the database */
    JOB_ENDED,    /* the job is freed when the loop next turns */
};

enum job_ending {
    JOB_COMPILED,
    JOB_FAILED,
    JOB_REQUEUED,          /* the compile has been stopped, and may be tried again */
    JOB_TOOLCHAIN_CHANGED, /* the compiler is no longer the one in the key */
    /* Another daemon had the lease, and: */
    JOB_FOUND_ELSEWHERE,  /* there was no need to wait for that daemon */
    JOB_WAITED_ELSEWHERE, /* the job waited until that daemon had stored an entry or let go */
    JOB_HOLDER_TOO_SLOW,  /* the job waited, and gave up */
};

/* How a job has ended. */
struct job_outcome {
    enum job_ending ending;
    const struct keyed_request *keyed;
    moment began;
    struct cached_result *cached; /* for JOB_COMPILED */
    const struct error *error;    /* for JOB_FAILED; valid only until `moved` returns */
    int64_t run_time;             /* nanoseconds that the runner took */
    char *remote_trouble;         /* a warning about the request's remote cache, or NULL */
};

/* How a job reaches its owner. Each function takes the `owner` given to job_new(). */
struct job_callbacks {
    /* Called after each change of state. */
    void (*moved)(void *owner, enum job_state from, enum job_state to);
    /* The job passes on these two calls from its run; see struct run_callbacks. */
    struct run_request *(*next_request)(void *owner, struct run_request *request);
    void (*ask_caller)(void *owner, struct run_request *request);
};

struct job;

/* Returns a job in JOB_NEW for `request`. The job frees itself after JOB_ENDED. */
struct job *job_new(const struct runner_ops *runner, struct run_request *request,
                    const struct load *load, const struct job_callbacks *callbacks, void *owner);
/* Starts a job that is in JOB_NEW. The job may end before this returns. `miss_reason` is for
 * `warmjit explain`, and may be empty. */
void job_start(struct job *job, struct span miss_reason, bool takes_lease);

enum job_state job_state(const struct job *job);
const struct keyed_request *job_request(const struct job *job);
/* For a job in JOB_ENDED. */
const struct job_outcome *job_outcome(const struct job *job);

/* Polls the run of a job that is in JOB_RUNNING or JOB_STORING. A running job may move on. */
void job_poll(struct job *job, const struct load *load);
/* Tells the job, in any state, that `request` no longer waits for it. */
void job_request_left(struct job *job, const struct run_request *request);
/* Ends a job that is in JOB_RUNNING, as JOB_FAILED with `error`. */
void job_kill(struct job *job, const struct error *error);
/* Ends a job that is in JOB_RUNNING, as JOB_REQUEUED. */
void job_interrupt(struct job *job);

static inline bool job_was_leased_elsewhere(enum job_ending ending)
{
    return ending == JOB_FOUND_ELSEWHERE || ending == JOB_WAITED_ELSEWHERE ||
           ending == JOB_HOLDER_TOO_SLOW;
}

#endif
