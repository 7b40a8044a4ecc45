#include "server/jobs/caller_jobs.h"

#include "common/clock.h"

static struct job_queue queue;
static struct running_jobs running;
static uv_idle_t dispatcher; /* so that no waiter is called back from within a call of its own */
static int64_t claim_time_limit;

static void dispatch(uv_idle_t *idle);

static void on_job_moved(struct job *job, enum job_state from)
{
    if (from == JOB_RUNNING) {
        LIST_REMOVE(job, running_link);
        job->claimant = NULL;
    }
    if (job->state == JOB_RUNNING) {
        LIST_INSERT_HEAD(&running, job, running_link);
        uv_idle_start(&dispatcher, dispatch);
    } else if (job->state == JOB_ENDED) {
        job_queue_end(&queue, job);
    }
}

static bool is_any(struct job_waiter *waiter)
{
    return waiter;
}

static const struct job_waiter *supplier_of(const struct job *job)
{
    const struct job_waiter *waiter;
    TAILQ_FOREACH (waiter, &job->waiters, link)
        if (waiter->keyed->request.uploaded_files.size)
            break;
    return waiter;
}

/* Returns whether it has stopped running, which can change the list of those that are. */
static bool advance(struct job *job)
{
    static const struct error gone = {ERROR_WORKER_LOST,
                                      "the process that was compiling it has failed"};
    const struct job_waiter *supplier = supplier_of(job);
    if (supplier) {
        job_supply(job, supplier->keyed->request.uploaded_files);
    } else if (job->abandoned) {
        job_kill(job, &gone);
    } else if (TAILQ_EMPTY(&job->waiters)) {
        job_defer(job);
    } else if (!job->claimant) {
        job->claimant = TAILQ_FIRST(&job->waiters);
        job->claimant->leads = true;
        job->claimant->claimed(job->claimant);
    }
    return job->state != JOB_RUNNING;
}

static void dispatch(uv_idle_t *idle)
{
    uv_idle_stop(idle);
    for (struct job_waiter *waiter; (waiter = job_queue_peek(&queue, is_any));) {
        struct job *job = job_new(waiter->keyed, waiter->toolchain, NULL, on_job_moved);
        job_queue_start(&queue, job, waiter);
        job_start_compile(job, xspan(&waiter->miss_reason), job_waiter_takes_lease(waiter));
    }
    for (struct job *job = LIST_FIRST(&running); job;)
        job = advance(job) ? LIST_FIRST(&running) : LIST_NEXT(job, running_link);
}

void caller_jobs_open(int64_t time_limit)
{
    claim_time_limit = time_limit;
    uv_idle_init(uv_default_loop(), &dispatcher);
}

void caller_jobs_submit(struct job_waiter *waiter)
{
    job_queue_add(&queue, waiter);
    uv_idle_start(&dispatcher, dispatch);
}

void caller_jobs_cancel(struct job_waiter *waiter)
{
    struct job *job = waiter->job;
    job_queue_remove(&queue, waiter);
    if (job && job->claimant == waiter) {
        job->claimant = NULL;
        job->abandoned = clock_now();
        uv_idle_start(&dispatcher, dispatch);
    }
}

void caller_jobs_expire(void)
{
    static const struct error slow = {
        ERROR_LIMIT, "the process that is compiling it has run past WARMJIT_JOB_TIMEOUT"};
    for (struct job *job = LIST_FIRST(&running); job && claim_time_limit;) {
        if (clock_now() - job->forked <= claim_time_limit) {
            job = LIST_NEXT(job, running_link);
            continue;
        }
        job_kill(job, &slow);
        job = LIST_FIRST(&running);
    }
}
