#include "server/jobs/scheduler.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/jobs/slots.h"
#include "server/runners/runners.h"

/* After this many waits for other daemons, a request compiles without a lease. One holder may have
 * died. But where no holder can help, because the source has an error or the headers differ, the
 * daemons must not all take turns. */
enum { LEASE_WAIT_LIMIT = 3 };

/* A prediction starts only if this much memory can be spared for it, and half as much again for
 * each prediction that is running and may yet grow. */
#define PREDICTION_MEMORY (UINT64_C(512) << 20)

/* A job, with what the scheduler knows about it. */
struct scheduled_job {
    struct job *job;
    struct flight flight;
    bool takes_slot;
    enum priority priority;
    LIST_ENTRY(scheduled_job) link; /* among the active jobs */
    uint64_t polled_in;             /* the number of the last pass that polled the job */
    int64_t abandoned;              /* when the job was first seen to have no waiters, or 0 */
};

static struct {
    struct job_queue queue;
    struct slots slots;
    bool (*can_spare)(uint64_t size);
    LIST_HEAD(, scheduled_job)
    active;                  /* the jobs in JOB_CLAIMING and JOB_RUNNING, youngest first */
    uint64_t active_changes; /* counts the jobs that have left that list */
    /* Makes a scheduling pass once the loop has taken in all events that are ready. So no waiter is
     * called back from within a call of its own. */
    uv_idle_t pass_handle;
    uint64_t passes;
    bool may_have_slotless_waiter; /* spares a search of a long queue when no slot is free */
    bool is_draining;
} scheduler;

static void make_pass(uv_idle_t *handle);

static void schedule_soon(void)
{
    uv_idle_start(&scheduler.pass_handle, make_pass);
}

static struct load current_load(void)
{
    return (struct load){
        .free_slots = slots_free(&scheduler.slots, PRIORITY_AHEAD),
        .has_queue = scheduler.queue.queued > 0,
        .is_draining = scheduler.is_draining,
    };
}

static struct job_waiter *waiter_of(struct queue_waiter *queued)
{
    if (!queued)
        return NULL;
    return CONTAINER_OF(queued, struct job_waiter, queued);
}

static const struct request *request_of(const struct job_waiter *waiter)
{
    return &waiter->request.keyed->request;
}

static enum priority priority_of(const struct job_waiter *waiter)
{
    if (waiter->request.forecast)
        return PRIORITY_AHEAD;
    if (request_of(waiter)->sharing.background)
        return PRIORITY_BACKGROUND;
    return PRIORITY_LIVE;
}

/* ---- What a job tells the scheduler. ---- */

/* A lease is claimed only with a slot in hand, so that no node holds up others with queued work. */
static bool is_active(enum job_state state)
{
    return state == JOB_CLAIMING || state == JOB_RUNNING;
}

static void activate(struct scheduled_job *scheduled)
{
    if (scheduled->takes_slot)
        slots_take(&scheduler.slots, scheduled->priority);
    LIST_INSERT_HEAD(&scheduler.active, scheduled, link);
}

static void deactivate(struct scheduled_job *scheduled)
{
    if (scheduled->takes_slot)
        slots_give_back(&scheduler.slots, scheduled->priority);
    LIST_REMOVE(scheduled, link);
    scheduler.active_changes++;
    schedule_soon();
}

/* Notes what the job's ending means for the waiter's next job, in case it needs another. */
static void learn_from_outcome(struct job_waiter *waiter, const struct job_outcome *outcome)
{
    if (outcome->ending == JOB_HOLDER_TOO_SLOW)
        waiter->lease_waits = LEASE_WAIT_LIMIT;
    else if (job_was_leased_elsewhere(outcome->ending))
        waiter->lease_waits++;
    else if (!request_same_place(&outcome->keyed->request, request_of(waiter)))
        waiter->queued.needs_own_directory = true;
    if (outcome->ending == JOB_FAILED) /* a snapshot may have been the cause */
        waiter->request.needs_plain_compile = true;
}

static void finish_job(struct scheduled_job *scheduled)
{
    const struct job_outcome *outcome = job_outcome(scheduled->job);
    job_queue_close_flight(&scheduler.queue, &scheduled->flight);
    struct job_waiter *waiter;
    while ((waiter = waiter_of(flight_next_waiter(&scheduled->flight, NULL)))) {
        job_queue_remove(&scheduler.queue, &waiter->queued);
        learn_from_outcome(waiter, outcome);
        waiter->job_ended(waiter, outcome);
    }
    free(scheduled);
}

static void on_job_moved(void *owner, enum job_state from, enum job_state to)
{
    struct scheduled_job *scheduled = owner;
    if (is_active(to) && !is_active(from))
        activate(scheduled);
    else if (is_active(from) && !is_active(to))
        deactivate(scheduled);

    if (to == JOB_RUNNING) {
        schedule_soon(); /* for the job's first poll */
    } else if (to == JOB_STORING) {
        struct load load = current_load();
        job_poll(scheduled->job, &load);
    } else if (to == JOB_ENDED) {
        finish_job(scheduled);
    }
}

static struct run_request *next_request(void *owner, struct run_request *request)
{
    const struct scheduled_job *scheduled = owner;
    const struct queue_waiter *previous = NULL;
    if (request)
        previous = &CONTAINER_OF(request, struct job_waiter, request)->queued;
    struct job_waiter *next = waiter_of(flight_next_waiter(&scheduled->flight, previous));
    if (!next)
        return NULL;
    return &next->request;
}

static void ask_caller(void *owner, struct run_request *request)
{
    (void)owner;
    struct job_waiter *waiter = CONTAINER_OF(request, struct job_waiter, request);
    waiter->is_leader = true;
    waiter->ask_caller(waiter);
}

/* ---- A scheduling pass. ---- */

static bool lacks_memory(struct queue_waiter *queued)
{
    const struct runner_ops *runner = runner_for(request_of(waiter_of(queued)));
    return runner->lacks_memory && runner->lacks_memory();
}

static bool is_ready(struct queue_waiter *queued)
{
    struct job_waiter *waiter = waiter_of(queued);
    const struct runner_ops *runner = runner_for(request_of(waiter));
    return !lacks_memory(queued) && (!runner->is_ready || runner->is_ready(&waiter->request));
}

static bool is_live_and_ready(struct queue_waiter *queued)
{
    return priority_of(waiter_of(queued)) == PRIORITY_LIVE && is_ready(queued);
}

static bool is_asked_for_and_ready(struct queue_waiter *queued)
{
    return priority_of(waiter_of(queued)) != PRIORITY_AHEAD && is_ready(queued);
}

static bool is_asked_for_and_lacks_only_memory(struct queue_waiter *queued)
{
    enum priority priority = priority_of(waiter_of(queued));
    return priority != PRIORITY_AHEAD && slots_free(&scheduler.slots, priority) &&
           lacks_memory(queued);
}

static bool request_waits_for_memory(void)
{
    return slots_free(&scheduler.slots, PRIORITY_LIVE) &&
           job_queue_peek(&scheduler.queue, is_asked_for_and_lacks_only_memory);
}

static bool has_room_for_prediction(void)
{
    return scheduler.queue.queued &&
           slots_free(&scheduler.slots, PRIORITY_AHEAD) > runners_cores_in_tests() &&
           !request_waits_for_memory() &&
           scheduler.can_spare(PREDICTION_MEMORY +
                               PREDICTION_MEMORY / 2 * scheduler.slots.taken[PRIORITY_AHEAD]);
}

static bool is_slotless(struct queue_waiter *queued)
{
    return !runner_for(request_of(waiter_of(queued)))->takes_slot;
}

/* Returns the queued waiter whose job is to start now, or NULL. */
static struct job_waiter *next_leader(void)
{
    struct queue_waiter *next = NULL;
    if (scheduler.may_have_slotless_waiter) {
        next = job_queue_peek(&scheduler.queue, is_slotless);
        scheduler.may_have_slotless_waiter = next != NULL;
    }
    if (!next && slots_free(&scheduler.slots, PRIORITY_LIVE))
        next = job_queue_peek(&scheduler.queue, is_live_and_ready);
    if (!next && slots_free(&scheduler.slots, PRIORITY_BACKGROUND))
        next = job_queue_peek(&scheduler.queue, is_asked_for_and_ready);
    if (!next && has_room_for_prediction())
        next = job_queue_peek(&scheduler.queue, is_ready);
    return waiter_of(next);
}

/* A prediction's job takes the priority of the first real request that joins it. */
static void promote_if_asked_for(struct scheduled_job *scheduled)
{
    struct queue_waiter *queued = NULL;
    while (scheduled->priority == PRIORITY_AHEAD &&
           (queued = flight_next_waiter(&scheduled->flight, queued))) {
        scheduled->priority = priority_of(waiter_of(queued));
        if (scheduled->priority != PRIORITY_AHEAD && is_active(job_state(scheduled->job)))
            slots_promote(&scheduler.slots, PRIORITY_AHEAD, scheduled->priority);
    }
}

static void start_job_for(struct job_waiter *leader)
{
    static const struct job_callbacks callbacks = {on_job_moved, next_request, ask_caller};
    const struct runner_ops *runner = runner_for(request_of(leader));
    struct load load = current_load();
    struct scheduled_job *scheduled = NEW(struct scheduled_job);
    scheduled->takes_slot = runner->takes_slot;
    scheduled->priority = priority_of(leader);
    scheduled->job = job_new(runner, &leader->request, &load, &callbacks, scheduled);
    leader->is_leader = true;
    job_queue_start(&scheduler.queue, &scheduled->flight, job_request(scheduled->job),
                    &leader->queued);
    promote_if_asked_for(scheduled);
    bool takes_lease =
        leader->lease_waits < LEASE_WAIT_LIMIT && !(request_of(leader)->traits & TRAIT_BYPASS);
    job_start(scheduled->job, leader->miss_reason, takes_lease);
}

/* Polls each running job once. A poll can end jobs, and the walk then starts over. */
static void poll_running_jobs(void)
{
    struct scheduled_job *scheduled = LIST_FIRST(&scheduler.active);
    while (scheduled) {
        struct scheduled_job *next = LIST_NEXT(scheduled, link);
        uint64_t changes_before = scheduler.active_changes;
        if (scheduled->polled_in != scheduler.passes && job_state(scheduled->job) == JOB_RUNNING) {
            struct load load = current_load();
            scheduled->polled_in = scheduler.passes;
            job_poll(scheduled->job, &load);
        }
        if (scheduler.active_changes != changes_before)
            next = LIST_FIRST(&scheduler.active);
        scheduled = next;
    }
}

/* Returns a running prediction that is no longer wanted; or else the youngest running prediction,
 * if that is in the way of a real request or of the program's memory; or else NULL. */
static struct job *prediction_to_interrupt(bool is_short_of_memory)
{
    struct job *youngest = NULL;
    unsigned running = runners_cores_in_tests();
    for (struct scheduled_job *scheduled = LIST_FIRST(&scheduler.active); scheduled;
         scheduled = LIST_NEXT(scheduled, link)) {
        if (!scheduled->takes_slot || job_state(scheduled->job) != JOB_RUNNING)
            continue;
        running++;
        if (scheduled->priority != PRIORITY_AHEAD)
            continue;
        if (!flight_next_waiter(&scheduled->flight, NULL))
            return scheduled->job;
        if (!youngest)
            youngest = scheduled->job;
    }
    if (is_short_of_memory || running > scheduler.slots.count || request_waits_for_memory())
        return youngest;
    return NULL;
}

static void interrupt_predictions(void)
{
    if (!scheduler.slots.taken[PRIORITY_AHEAD])
        return;
    bool is_short_of_memory = !scheduler.can_spare(0);
    struct job *job;
    while ((job = prediction_to_interrupt(is_short_of_memory)))
        job_interrupt(job);
}

static void make_pass(uv_idle_t *handle)
{
    uv_idle_stop(handle);
    scheduler.passes++;
    struct job_waiter *leader;
    while ((leader = next_leader()))
        start_job_for(leader);
    interrupt_predictions();
    poll_running_jobs();
    struct load load = current_load();
    runners_use_idle_core(&load);
}

/* ---- For the rest of the daemon. ---- */

void scheduler_open(unsigned slot_count, int64_t time_limit, bool (*can_spare)(uint64_t size))
{
    scheduler.can_spare = can_spare;
    scheduler.slots.count = slot_count;
    uv_idle_init(uv_default_loop(), &scheduler.pass_handle);
    runners_open(schedule_soon, time_limit);
}

void scheduler_drain(void)
{
    scheduler.is_draining = true;
}

void scheduler_submit(struct job_waiter *waiter)
{
    assert(waiter->job_ended);
    waiter->is_leader = false;
    waiter->queued.keyed = waiter->request.keyed;
    waiter->queued.client = waiter->client;
    job_queue_add(&scheduler.queue, &waiter->queued);
    if (waiter->queued.flight)
        promote_if_asked_for(CONTAINER_OF(waiter->queued.flight, struct scheduled_job, flight));
    if (is_slotless(&waiter->queued))
        scheduler.may_have_slotless_waiter = true;
    schedule_soon();
}

void scheduler_cancel(struct job_waiter *waiter)
{
    struct flight *flight = waiter->queued.flight;
    job_queue_remove(&scheduler.queue, &waiter->queued);
    if (flight) {
        job_request_left(CONTAINER_OF(flight, struct scheduled_job, flight)->job, &waiter->request);
        schedule_soon();
    }
    run_request_release(&waiter->request);
}

/* Returns a job that holds a slot and has had no waiters for longer than `grace`, or NULL. */
static struct job *find_abandoned_job(int64_t grace)
{
    int64_t now = clock_now();
    struct job *found = NULL;
    for (struct scheduled_job *scheduled = LIST_FIRST(&scheduler.active); scheduled;
         scheduled = LIST_NEXT(scheduled, link)) {
        bool is_wanted = flight_next_waiter(&scheduled->flight, NULL) != NULL;
        if (is_wanted || !scheduled->takes_slot || job_state(scheduled->job) != JOB_RUNNING)
            scheduled->abandoned = 0;
        else if (!scheduled->abandoned)
            scheduled->abandoned = now;
        else if (!found && now - scheduled->abandoned > grace)
            found = scheduled->job;
    }
    return found;
}

void scheduler_tick(int64_t grace)
{
    static const struct error unwanted = {ERROR_HANDBACK, "no one was waiting for the compile"};
    if (!LIST_EMPTY(&scheduler.active) || scheduler.queue.queued)
        schedule_soon();
    /* One job for each tick, since one slot may be all that is wanted. */
    struct job *abandoned = find_abandoned_job(grace);
    if (abandoned && (scheduler.is_draining || scheduler.queue.queued))
        job_kill(abandoned, &unwanted);
}

size_t scheduler_running(void)
{
    return slots_taken(&scheduler.slots);
}

size_t scheduler_queued(void)
{
    return scheduler.queue.queued;
}
