#include "server/jobs/scheduler.h"

#include <assert.h>

#include "common/clock.h"

/* Whom a job's slot is for. Each kind gives way to those before it: they take no notice of it. */
enum priority { FOR_LIVE_REQUEST, FOR_BACKGROUND_REQUEST, FOR_NO_ONE, PRIORITY_COUNT };

/* Waits for other daemons, after which a request compiles for itself. One holder may have died, but
 * where none can help, for an error or for other headers, they must not all take turns. */
enum { LEASE_WAIT_LIMIT = 3 };

static struct {
    struct job_queue queue;
    LIST_HEAD(, job) running; /* those in JOB_RUNNING */
    unsigned slots;
    unsigned taken[PRIORITY_COUNT];
    uv_idle_t dispatcher; /* dispatches once the loop has taken in all that is ready */
    bool draining;
} scheduler;

static void dispatch(uv_idle_t *dispatcher);
static void on_job_moved(struct job *job, enum job_state from);

static void dispatch_soon(void)
{
    uv_idle_start(&scheduler.dispatcher, dispatch);
}

static bool has_slot(enum priority priority)
{
    unsigned taken = 0;
    for (enum priority other = 0; other <= priority; other++)
        taken += scheduler.taken[other];
    return taken < scheduler.slots;
}

static enum priority priority_of(const struct job *job)
{
    if (job->speculative)
        return FOR_NO_ONE;
    return job->keyed.request.sharing.background ? FOR_BACKGROUND_REQUEST : FOR_LIVE_REQUEST;
}

static struct warm_plan plan_for(const struct warm_match *match, const struct toolchain *toolchain,
                                 const struct keyed_request *keyed)
{
    const struct parent *parent = toolchain_parent(toolchain, &keyed->toolchain);
    return parent ? warm_plan(match, parent_serial(parent)) : (struct warm_plan){0};
}

/* Builds the warm state that the successors of this compile will want, if a core is idle. */
static void speculate(const struct job *compile)
{
    if (scheduler.draining || !has_slot(FOR_NO_ONE))
        return;
    struct warm_plan plan = plan_for(compile->warm.match, compile->toolchain, &compile->keyed);
    /* With a full queue no core is ever idle, but what no one would wait for is quick to build. */
    if (!plan.build || (scheduler.queue.queued && plan.awaited))
        return;
    struct job *job =
        job_new(&compile->keyed, compile->toolchain, compile->warm.match, on_job_moved);
    job->speculative = true;
    job_start_build(job);
}

/* A lease is claimed only with a slot in hand, so that no node holds up others with queued work. */
static bool holds_slot(enum job_state state)
{
    return state == JOB_CLAIMING || state == JOB_RUNNING;
}

static void on_job_moved(struct job *job, enum job_state from)
{
    unsigned *taken = &scheduler.taken[priority_of(job)];
    if (holds_slot(job->state) && !holds_slot(from)) {
        ++*taken;
    } else if (holds_slot(from) && !holds_slot(job->state)) {
        assert(*taken > 0);
        --*taken;
        dispatch_soon();
    }
    if (from == JOB_RUNNING)
        LIST_REMOVE(job, running_link);

    if (job->state == JOB_RUNNING) {
        LIST_INSERT_HEAD(&scheduler.running, job, running_link);
    } else if (job->state == JOB_STORING) {
        speculate(job);
    } else if (job->state == JOB_ENDED && !job->warm.builds) {
        struct job_waiter *waiter;
        TAILQ_FOREACH (waiter, &job->waiters, link)
            waiter->lease_waits += job->holder_too_slow ? LEASE_WAIT_LIMIT : job->leased_elsewhere;
        job_queue_end(&scheduler.queue, job);
    }
}

static bool is_ready(const struct job_waiter *waiter)
{
    return !plan_for(waiter->match, waiter->toolchain, waiter->keyed).wait;
}

static bool is_live_and_ready(const struct job_waiter *waiter)
{
    return !waiter->keyed->request.sharing.background && is_ready(waiter);
}

static struct job_waiter *next_waiter(void)
{
    struct job_waiter *waiter = NULL;
    if (has_slot(FOR_LIVE_REQUEST))
        waiter = job_queue_peek(&scheduler.queue, is_live_and_ready);
    if (!waiter && has_slot(FOR_BACKGROUND_REQUEST))
        waiter = job_queue_peek(&scheduler.queue, is_ready);
    return waiter;
}

/* Its compile; or a build that it should wait for, which leaves it queued and not ready. */
static void start_job_for(struct job_waiter *waiter)
{
    struct warm_plan plan = plan_for(waiter->match, waiter->toolchain, waiter->keyed);
    struct job *job = job_new(waiter->keyed, waiter->toolchain, waiter->match, on_job_moved);
    if (plan.build && plan.awaited) {
        job_start_build(job);
        return;
    }
    bool takes_lease =
        waiter->lease_waits < LEASE_WAIT_LIMIT && !(waiter->keyed->request.traits & TRAIT_BYPASS);
    job_queue_start(&scheduler.queue, job, waiter);
    job_start_compile(job, xspan(&waiter->miss_reason), takes_lease);
}

static void dispatch(uv_idle_t *dispatcher)
{
    uv_idle_stop(dispatcher);
    for (struct job_waiter *waiter; (waiter = next_waiter());)
        start_job_for(waiter);
    for (struct job *job = LIST_FIRST(&scheduler.running); job; job = LIST_NEXT(job, running_link))
        if (!job->warm.builds)
            speculate(job);
}

void scheduler_submit(struct job_waiter *waiter)
{
    assert(toolchain_parent(waiter->toolchain, &waiter->keyed->toolchain));
    release(waiter->match);
    waiter->match = warm_match(waiter->keyed, toolchain_report(waiter->toolchain));
    job_queue_add(&scheduler.queue, waiter);
    dispatch_soon();
}

void scheduler_cancel(struct job_waiter *waiter)
{
    job_queue_remove(&scheduler.queue, waiter);
    release(waiter->match);
    waiter->match = NULL;
}

void scheduler_expire(int64_t grace)
{
    static const struct error unwanted = {ERROR_HANDBACK, "no one was waiting for the compile"};
    int64_t now = clock_now();
    bool slot_wanted = scheduler.draining || scheduler.queue.queued;
    for (struct job *job = LIST_FIRST(&scheduler.running); job;
         job = LIST_NEXT(job, running_link)) {
        if (job->warm.builds || !TAILQ_EMPTY(&job->waiters)) {
            job->abandoned = 0;
        } else if (!job->abandoned) {
            job->abandoned = now;
        } else if (slot_wanted && now - job->abandoned > grace) {
            job_kill(job, &unwanted);
            return; /* one slot may be all that is wanted */
        }
    }
}

void scheduler_open(unsigned slots)
{
    scheduler.slots = slots;
    uv_idle_init(uv_default_loop(), &scheduler.dispatcher);
}

void scheduler_drain(void)
{
    scheduler.draining = true;
}

size_t scheduler_running(void)
{
    return scheduler.taken[FOR_LIVE_REQUEST] + scheduler.taken[FOR_BACKGROUND_REQUEST];
}

size_t scheduler_queued(void)
{
    return scheduler.queue.queued;
}
