#include "server/jobs/scheduler.h"

#include <assert.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/jobs/caller_jobs.h"
#include "server/jobs/memory_gate.h"
#include "server/jobs/self_test.h"
#include "server/jobs/spot_check.h"
#include "server/snapshot/trust.h"

/* Whom a job's slot is for. Each kind gives way to those before it: they take no notice of it. */
enum priority { FOR_LIVE_REQUEST, FOR_BACKGROUND_REQUEST, PRIORITY_COUNT };

static struct {
    struct job_queue queue;
    struct running_jobs running; /* those that hold a slot */
    unsigned slots;
    unsigned taken[PRIORITY_COUNT];
    uv_idle_t dispatcher; /* dispatches once the loop has taken in all that is ready */
    bool draining;
    enum { GATE_UNASKED, GATE_OPEN, GATE_SHUT } gate; /* for the next job */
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
    return job->keyed.request.sharing.background ? FOR_BACKGROUND_REQUEST : FOR_LIVE_REQUEST;
}

static bool has_idle_core(void)
{
    return !scheduler.draining && scheduler_running() + self_tests_running() < scheduler.slots;
}

/* With a full queue no core is ever idle, but then the test soon pays for itself. */
static void consider_self_test(const struct job *job)
{
    self_test_consider(job->toolchain, &job->keyed, job->outline,
                       has_idle_core() || (scheduler.queue.queued && !scheduler.draining));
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
        LIST_INSERT_HEAD(&scheduler.running, job, running_link);
    } else if (holds_slot(from) && !holds_slot(job->state)) {
        assert(*taken > 0);
        --*taken;
        LIST_REMOVE(job, running_link);
        memory_gate_note(job);
        dispatch_soon();
    }

    if (job->state == JOB_STORING) {
        consider_self_test(job);
    } else if (job->state == JOB_ENDED && job->group) {
        job_queue_end(&scheduler.queue, job);
    }
}

/* It is made when the request's turn first comes, since most that are queued only join a job. */
static struct outline *outline_of(struct job_waiter *waiter)
{
    if (!waiter->is_outlined && toolchain_test_option(waiter->toolchain).data)
        waiter->outline = outline_new(waiter->keyed);
    waiter->is_outlined = true;
    return waiter->needs_plain_compile ? NULL : waiter->outline;
}

static bool family_is_about_to_start(const struct outline *outline)
{
    for (struct job *job = LIST_FIRST(&scheduler.running); job; job = LIST_NEXT(job, running_link))
        if (job->state == JOB_CLAIMING && job->outline &&
            digest_equal(&job->outline->whole.family, &outline->whole.family))
            return true;
    return false;
}

static bool has_memory(void)
{
    if (scheduler.gate == GATE_UNASKED)
        scheduler.gate = memory_gate_admits(&scheduler.running) ? GATE_OPEN : GATE_SHUT;
    return scheduler.gate == GATE_OPEN;
}

static bool is_ready(struct job_waiter *waiter)
{
    if (waiter->keyed->request.toolchain.compiler->runner == &program_runner)
        return has_memory();
    const struct digest *compiler = &waiter->keyed->toolchain;
    const struct parent *parent = toolchain_parent(waiter->toolchain, compiler);
    struct stages stages;
    if (!parent ||
        !stages_plan(&stages, outline_of(waiter), parent_serial(parent), trust_of(compiler)))
        return true;
    if (!stages.from && !waiter->patience.awaited && family_is_about_to_start(stages.outline))
        return false;
    return !attempts_are_worth_waiting_for(&stages, &waiter->patience);
}

static bool is_live_and_ready(struct job_waiter *waiter)
{
    return !waiter->keyed->request.sharing.background && is_ready(waiter);
}

static struct job_waiter *next_waiter(void)
{
    struct job_waiter *waiter = NULL;
    scheduler.gate = GATE_UNASKED;
    if (has_slot(FOR_LIVE_REQUEST))
        waiter = job_queue_peek(&scheduler.queue, is_live_and_ready);
    if (!waiter && has_slot(FOR_BACKGROUND_REQUEST))
        waiter = job_queue_peek(&scheduler.queue, is_ready);
    return waiter;
}

/* Headers are likely to take longer than the self-test, if that has a core to itself. */
static struct job *new_job_for(struct job_waiter *waiter)
{
    struct outline *outline = outline_of(waiter);
    struct job *job = job_new(waiter->keyed, waiter->toolchain, outline, on_job_moved);
    if (outline && outline->has_includes && !scheduler.draining &&
        scheduler_running() + 1 < scheduler.slots && !self_tests_running())
        job_presume(job);
    return job;
}

static void start_job_for(struct job_waiter *waiter)
{
    struct job *job = new_job_for(waiter);
    job_queue_start(&scheduler.queue, job, waiter);
    job_start_compile(job, xspan(&waiter->miss_reason), job_waiter_takes_lease(waiter));
}

static void dispatch(uv_idle_t *dispatcher)
{
    uv_idle_stop(dispatcher);
    struct job *victim = memory_gate_victim(&scheduler.running);
    if (victim) {
        log_line("%.*s: memory is short, so it waits for other compiles",
                 SPAN_ARG(request_title(&victim->keyed.request)));
        job_defer(victim);
        uv_idle_stop(dispatcher); /* its memory is not free yet */
        return;
    }
    for (struct job_waiter *waiter; (waiter = next_waiter());)
        start_job_for(waiter);
    for (struct job *job = LIST_FIRST(&scheduler.running); job; job = LIST_NEXT(job, running_link))
        if (job->state == JOB_RUNNING)
            consider_self_test(job);
    if (has_idle_core())
        spot_checks_run();
}

void scheduler_submit(struct job_waiter *waiter)
{
    if (is_callers_compile(&waiter->keyed->request)) {
        caller_jobs_submit(waiter);
        return;
    }
    assert(toolchain_parent(waiter->toolchain, &waiter->keyed->toolchain));
    job_queue_add(&scheduler.queue, waiter);
    dispatch_soon();
}

void scheduler_cancel(struct job_waiter *waiter)
{
    if (is_callers_compile(&waiter->keyed->request))
        caller_jobs_cancel(waiter);
    else
        job_queue_remove(&scheduler.queue, waiter);
    release(waiter->outline);
    waiter->outline = NULL;
}

void scheduler_expire(int64_t grace)
{
    static const struct error unwanted = {ERROR_HANDBACK, "no one was waiting for the compile"};
    int64_t now = clock_now();
    caller_jobs_expire();
    if (scheduler_running())
        dispatch_soon();
    bool slot_wanted = scheduler.draining || scheduler.queue.queued;
    for (struct job *job = LIST_FIRST(&scheduler.running); job;
         job = LIST_NEXT(job, running_link)) {
        if (job->state != JOB_RUNNING || !TAILQ_EMPTY(&job->waiters)) {
            job->abandoned = 0;
        } else if (!job->abandoned) {
            job->abandoned = now;
        } else if (slot_wanted && now - job->abandoned > grace) {
            job_kill(job, &unwanted);
            return; /* one slot may be all that is wanted */
        }
    }
}

void scheduler_open(unsigned slots, int64_t time_limit)
{
    caller_jobs_open(time_limit);
    scheduler.slots = slots;
    attempts_open(dispatch_soon);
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
