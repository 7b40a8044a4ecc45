#include "server/jobs/scheduler.h"

#include <stdlib.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/cache/counters.h"
#include "server/cache/watch.h"
#include "server/jobs/backoff.h"
#include "server/share/lease.h"

/* A reply waits this many milliseconds for its result to be stored, so that what a client has been
 * given survives the daemon's death, and yet a slow disk holds up no one. */
enum { STORE_PATIENCE = 50 };
/* Waits for other nodes, after which a request compiles for itself. One holder may have died, but
 * where none can help, for an error or for other headers, the nodes must not all take turns. */
enum { LEASE_WAIT_LIMIT = 3 };

/* One job: a compile, which has a flight, or the build of a PCH. It copies what it needs of the
 * order that it was started for, which may be cancelled at any time. */
struct run {
    uv_timer_t timer;
    LIST_ENTRY(run) link;
    struct keyed_request keyed;
    struct toolchain *toolchain;
    struct pch_wish wish;
    char *why;
    uint64_t pch;
    moment began;
    int64_t began_at; /* by clock_now() */
    struct job *job;
    int64_t abandoned; /* when it was first seen to have no riders, or 0 */
    bool speculative;  /* a build that no one waits for, and that gives way to any who come */

    struct flight *flight;
    struct lease *lease;
    bool seated; /* it counts as running, and so keeps a slot */
    struct landing landing;
    struct waiter stored;
};

static struct {
    struct flights flights;
    LIST_HEAD(, run) runs;
    unsigned slots;
    unsigned running;
    unsigned speculating;
    unsigned in_background;
    uv_idle_t prompt; /* dispatches once the loop has taken in all that is ready */
    bool draining;
} scheduler;

static void dispatch(uv_idle_t *prompt);

static void dispatch_soon(void)
{
    uv_idle_start(&scheduler.prompt, dispatch);
}

static struct order *order_of(struct rider *rider)
{
    return CONTAINER_OF(rider, struct order, rider);
}

/* NULL if the toolchain has lost its parent, or is no longer the one in the key. */
static struct parent *parent_for(const struct toolchain *toolchain,
                                 const struct keyed_request *keyed)
{
    return digest_equal(toolchain_identity(toolchain), &keyed->toolchain)
               ? toolchain_parent(toolchain)
               : NULL;
}

static struct run *new_run(const struct keyed_request *keyed, struct toolchain *toolchain,
                           const struct pch_wish *wish)
{
    struct run *run = NEW(struct run);
    uv_timer_init(uv_default_loop(), &run->timer);
    run->keyed = *keyed;
    retain(keyed->packet);
    run->toolchain = retain(toolchain);
    run->wish = *wish;
    return run;
}

static void free_run(uv_handle_t *timer)
{
    struct run *run = (struct run *)timer;
    release(run->keyed.packet);
    release(run->toolchain);
    release(run->landing.answer);
    free(run->why);
    free(run);
}

static void seat(struct run *run, bool seated)
{
    unsigned change = (unsigned)seated - run->seated;
    run->seated = seated;
    scheduler.running += change;
    scheduler.speculating += run->speculative ? change : 0;
    scheduler.in_background +=
        run->keyed.request.sharing.background && !run->speculative ? change : 0;
    if (!seated)
        dispatch_soon();
}

/* `prefix` is how much of the source to precompile, for a build. */
static void start_job(struct run *run, struct parent *parent, const size_t *prefix,
                      parent_callback *done)
{
    struct writer writer = {0};
    frame_begin(&writer, "job", 0, 4);
    put_loan(put_key(&writer, "request"), xspan(&run->keyed.packet->bytes));
    put_bytes(put_key(&writer, "pch"), span_of(pch_path(run->pch)));
    /* A write through a mapping can leave a header's timestamps as they were, but raises
     * an event. */
    run->began = moment_next();
    run->began_at = clock_now();
    put_bool(put_key(&writer, "rehash"), !watch_quiet_since(pch_checked(run->pch)));
    if (prefix)
        put_uint(put_key(&writer, "prefix"), *prefix);
    else
        put_nil(put_key(&writer, "prefix"));
    LIST_INSERT_HEAD(&scheduler.runs, run, link);
    seat(run, true);
    run->job = parent_run(parent, &writer, run->keyed.packet, done, run);
}

static struct pch_report end_job(struct run *run, const struct packet *done)
{
    wire_value body = done ? done->frame.body : NULL;
    LIST_REMOVE(run, link);
    seat(run, false);
    return (struct pch_report){
        .began = run->began,
        .fate = (enum pch_fate)get_uint(get_field(body, "pch")),
        .time = get_int(get_field(body, "time")),
        .parse_time = get_int(get_field(body, "parse_time")),
        .size = get_uint(get_field(body, "pch_size")),
    };
}

static void on_built(void *owner, struct packet *done, const struct error *error)
{
    struct run *run = owner;
    struct pch_report report = end_job(run, done);
    struct span why =
        done ? get_bytes(get_field(done->frame.body, "unstored")) : span_of(error->text);
    if (report.fate != PCH_BUILT)
        log_line("no precompiled header for %.*s: %.*s",
                 SPAN_ARG(request_title(&run->keyed.request)), SPAN_ARG(why));
    counter_add(COUNTER_PCH_BUILDS, report.fate == PCH_BUILT);
    pch_learn_build(run->pch, &report);
    uv_close((uv_handle_t *)&run->timer, free_run);
}

static void start_build(struct run *run, struct parent *parent, size_t level)
{
    run->pch = pch_begin(&run->wish, level, parent_serial(parent), parent_scratch(parent));
    start_job(run, parent, &run->wish.prefixes[level].size, on_built);
}

/* Builds the PCH that the successors of this compile will want, if a core is idle. */
static void speculate(const struct run *compile)
{
    struct parent *parent = parent_for(compile->toolchain, &compile->keyed);
    if (!parent || scheduler.draining || scheduler.running >= scheduler.slots)
        return;
    struct pch_plan plan = pch_plan(&compile->wish, parent_serial(parent));
    /* With a full queue no core is ever idle, but one that no one would wait for is quick
     * to build. */
    if (!plan.build || (scheduler.flights.waiting && plan.level >= compile->wish.awaited_from))
        return;
    struct run *run = new_run(&compile->keyed, compile->toolchain, &compile->wish);
    run->speculative = true;
    start_build(run, parent, plan.level);
}

static void tell_rider(struct rider *rider, void *context)
{
    struct order *order = order_of(rider);
    struct landing landing = *(const struct landing *)context;
    landing.led = order->led == landing.began;
    order->lease_waits += landing.lease_waits;
    order->landed(order, &landing);
}

static void land(struct run *run)
{
    const struct cached_result *answer = run->landing.answer;
    lease_end(run->lease, &run->keyed.request.sharing,
              answer && answer->in_cache ? &answer->id : NULL);
    waiter_cancel(&run->stored);
    uv_close((uv_handle_t *)&run->timer, free_run);
    flights_land(&scheduler.flights, run->flight, tell_rider, &run->landing);
}

static void on_stored(struct waiter *waiter)
{
    land(CONTAINER_OF(waiter, struct run, stored));
}

static void on_store_slow(uv_timer_t *timer)
{
    land((struct run *)timer);
}

static struct cached_result *take_answer(const struct packet *done, int64_t time)
{
    struct span result = get_bytes(get_field(done->frame.body, "result"));
    struct buffer copy = {0};
    buffer_append(&copy, result.data, result.size);
    return cached_result_decode(copy, time);
}

static void on_compiled(void *owner, struct packet *done, const struct error *error)
{
    static const struct error garbled = {ERROR_RETRY, "the worker sent a malformed result"};
    struct run *run = owner;
    struct pch_report report = end_job(run, done);
    struct cached_result *answer = done ? take_answer(done, report.time) : NULL;
    run->landing.took = clock_now() - run->began_at;
    if (!answer) {
        run->landing.error = error ? error : &garbled;
        log_line("%.*s: %s", SPAN_ARG(request_title(&run->keyed.request)),
                 run->landing.error->text);
        counter_add(COUNTER_LOST_JOBS, 1);
        if (run->landing.error->kind == ERROR_RETRY) /* the PCH may have been the cause */
            pch_learn_compile(&run->wish, run->pch, &report);
        land(run);
        return;
    }
    backoff_forget(&run->keyed.key);
    counter_add(COUNTER_COMPILES, 1);
    counter_add(COUNTER_COMPILE_NS, (uint64_t)report.time);
    counter_add(COUNTER_FAILED_COMPILES, answer->result.verdict != VERDICT_OK);
    counter_add(COUNTER_PCH_USES, report.fate == PCH_USED);
    counter_add(COUNTER_PCH_REDONE, report.fate == PCH_REDONE);
    pch_learn_compile(&run->wish, run->pch, &report);

    run->landing.answer = answer;
    run->stored.wake = on_stored;
    uv_timer_start(&run->timer, on_store_slow, STORE_PATIENCE, 0);
    cache_insert(&run->keyed, done, answer, span_of(run->why), &run->stored);
    speculate(run);
}

static void compile(struct run *run)
{
    struct parent *parent = parent_for(run->toolchain, &run->keyed);
    if (!parent) {
        seat(run, false);
        land(run);
        return;
    }
    run->pch = pch_plan(&run->wish, parent_serial(parent)).use;
    pch_notice(&run->wish);
    start_job(run, parent, NULL, on_compiled);
}

static void on_lease(void *owner, enum lease_event event)
{
    struct run *run = owner;
    if (event == LEASE_COMPILE) {
        compile(run);
        return;
    }
    seat(run, false);
    if (event == LEASE_WAIT && flight_has_riders(run->flight))
        return;
    run->landing.lease_waits = event == LEASE_GIVE_UP ? LEASE_WAIT_LIMIT : 1;
    land(run);
}

static void start_compile(struct order *order)
{
    struct run *run = new_run(&order->keyed, order->toolchain, order->wish);
    const struct request *request = &run->keyed.request;
    run->flight = flights_launch(&scheduler.flights, &order->rider);
    run->landing.cwd = request->cwd;
    run->landing.began = order->led = moment_next();
    run->why = xstring(xspan(&order->why));
    if (order->lease_waits < LEASE_WAIT_LIMIT && !(request->traits & TRAIT_BYPASS))
        run->lease = lease_seek(&request->sharing, &run->keyed.key, on_lease, run);
    if (run->lease)
        seat(run, true);
    else
        compile(run);
}

static struct pch_plan plan_for(const struct order *order)
{
    struct parent *parent = parent_for(order->toolchain, &order->keyed);
    return parent ? pch_plan(order->wish, parent_serial(parent)) : (struct pch_plan){0};
}

static bool is_ready(struct rider *rider)
{
    return !plan_for(order_of(rider)).wait;
}

static bool is_live_and_ready(struct rider *rider)
{
    return !order_of(rider)->keyed.request.sharing.background && is_ready(rider);
}

/* A live request waits for no background job, not even one that has begun. */
static struct rider *next_rider(void)
{
    struct rider *rider = NULL;
    if (scheduler_running() - scheduler.in_background < scheduler.slots)
        rider = flights_peek(&scheduler.flights, is_live_and_ready);
    if (!rider && scheduler_running() < scheduler.slots)
        rider = flights_peek(&scheduler.flights, is_ready);
    return rider;
}

static void dispatch(uv_idle_t *prompt)
{
    uv_idle_stop(prompt);
    for (struct rider *rider; (rider = next_rider());) {
        struct order *order = order_of(rider);
        struct parent *parent = parent_for(order->toolchain, &order->keyed);
        struct pch_plan plan = plan_for(order);
        if (plan.build && plan.level >= order->wish->awaited_from)
            start_build(new_run(&order->keyed, order->toolchain, order->wish), parent, plan.level);
        else
            start_compile(order);
    }
    for (const struct run *run = LIST_FIRST(&scheduler.runs); run; run = LIST_NEXT(run, link))
        if (run->flight)
            speculate(run);
}

static void make_wish(struct order *order)
{
    const struct keyed_request *keyed = &order->keyed;
    free(order->wish);
    order->wish = NEW(struct pch_wish);
    order->wish->cwd = keyed->request.cwd;
    enum pch_reach reach = toolchain_pch_reach(order->toolchain);
    if (reach == REACH_NONE || keyed->request.links ||
        (keyed->request.traits & (TRAIT_BYPASS | TRAIT_NO_PCH)))
        return;
    struct hasher base;
    key_begin_pch(&base, &keyed->request, &keyed->digests, &keyed->toolchain);
    /* Where includes can be precompiled, the built-in header is small beside them. */
    order->wish->awaited_from = reach == REACH_INCLUDES;
    order->wish->count =
        prefixes_find(reach == REACH_INCLUDES ? keyed->request.source : span_of(""), &base,
                      order->wish->prefixes);
}

void scheduler_submit(struct order *order)
{
    make_wish(order);
    order->rider.key = digest_span(&order->keyed.key);
    order->rider.place = order->keyed.request.cwd;
    flights_board(&scheduler.flights, &order->rider);
    dispatch_soon();
}

void scheduler_cancel(struct order *order)
{
    flights_leave(&scheduler.flights, &order->rider);
    free(order->wish);
    order->wish = NULL;
}

void scheduler_expire(int64_t grace)
{
    static const struct error unwanted = {ERROR_HANDBACK, "no one was waiting for the compile"};
    int64_t now = clock_now();
    for (struct run *run = LIST_FIRST(&scheduler.runs); run; run = LIST_NEXT(run, link)) {
        if (!run->flight || flight_has_riders(run->flight))
            run->abandoned = 0;
        else if (!run->abandoned)
            run->abandoned = now;
        else if (now - run->abandoned > grace &&
                 (scheduler.draining || scheduler.flights.waiting)) {
            job_cancel(run->job, &unwanted);
            return; /* one slot may be all that is wanted */
        }
    }
}

void scheduler_open(unsigned slots)
{
    scheduler.slots = slots;
    uv_idle_init(uv_default_loop(), &scheduler.prompt);
}

void scheduler_drain(void)
{
    scheduler.draining = true;
}

size_t scheduler_running(void)
{
    return scheduler.running - scheduler.speculating;
}

size_t scheduler_waiting(void)
{
    return scheduler.flights.waiting;
}
