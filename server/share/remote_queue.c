#include "server/share/remote_queue.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/cache/admission.h"
#include "server/cache/counters.h"

/* A suspension lasts for this many times the timeout of one command. */
enum { SUSPENSION_TIMEOUTS = 5 };
/* Each suspension of a home store that stays slow is twice as long, up to this many doublings. */
enum { MAX_DOUBLINGS = 6 };

void remote_queue_open(struct remote_queue *queue, enum store_role role,
                       const struct store_kind *kind, struct span url, int64_t timeout,
                       remote_call_observer *observer)
{
    queue->role = role;
    queue->kind = kind;
    queue->timeout = timeout;
    queue->observer = observer;
    queue->thread = work_queue_open();
    TAILQ_INIT(&queue->waiting);
    uv_timer_init(uv_default_loop(), &queue->watchdog);
    queue->store = kind->open(url, timeout);
}

void remote_queue_close(struct remote_queue *queue)
{
    assert(!queue->current);
    work_queue_close(queue->thread);
    queue->kind->close(queue->store);
}

/* ---- Warnings. ---- */

static void count_and_log(struct remote_queue *queue, const struct error *trouble)
{
    counter_increment(COUNTER_REMOTE_ERRORS);
    if (strcmp(trouble->text, queue->last_logged.text) != 0)
        log_line("%s", trouble->text);
    queue->last_logged = *trouble;
}

/* Counts and logs a failure, and returns the warning for the user. */
static struct error note_failure(struct remote_queue *queue, const char *cause)
{
    struct error trouble;
    const char *effect = "doing without the remote cache at";
    if (queue->role == ROLE_UPSTREAM)
        effect = "doing without the upstream cache at";
    error_set(&trouble, ERROR_SERVICE, "%s %s: %s", effect, queue->store->name, cause);
    count_and_log(queue, &trouble);
    return trouble;
}

/* Likewise for the damaged entries that an exchange has met. */
static struct error note_damage(struct remote_queue *queue, const struct exchange *exchange)
{
    struct error trouble;
    const char *action = "passed over";
    if (exchange->damaged_removed)
        action = "removed";
    const char *finding = "a damaged entry in the remote cache at";
    if (queue->role == ROLE_UPSTREAM)
        finding = "a damaged entry in the upstream cache at";
    error_set(&trouble, ERROR_SERVICE, "%s %s %s", action, finding, queue->store->name);
    count_and_log(queue, &trouble);
    return trouble;
}

/* ---- Ending a call. ---- */

static void reply_once(struct remote_call *call, const struct remote_reply *reply)
{
    remote_callback *done = call->done;
    call->done = NULL;
    if (!done)
        return;
    struct remote_reply given = *reply;
    /* But a user must hear that a wrong result may remain. */
    if (call->queue->role == ROLE_HOME && !(call->exchange.steps & EXCHANGE_WITHDRAW))
        given.trouble = NULL;
    done(call->owner, &given);
}

static void free_call(uv_handle_t *timer)
{
    struct remote_call *call = CONTAINER_OF(timer, struct remote_call, timer);
    buffer_free(&call->exchange.known);
    keyring_free(&call->exchange.keys);
    encoded_entry_free(&call->exchange.outgoing);
    free(call);
}

static void end_call(struct remote_call *call, enum remote_call_end end,
                     const struct remote_reply *reply)
{
    uv_close((uv_handle_t *)&call->timer, free_call);
    call->queue->observer(call, end);
    reply_once(call, reply);
}

/* ---- Deadlines and suspension. ---- */

static void on_skipped(uv_timer_t *timer)
{
    struct remote_call *call = CONTAINER_OF(timer, struct remote_call, timer);
    end_call(call, REMOTE_CALL_UNREACHABLE,
             &(struct remote_reply){.trouble = &call->queue->outage});
}

/* Ends a call without running it, on the loop's next turn. */
static void skip_call(struct remote_call *call)
{
    uv_timer_start(&call->timer, on_skipped, 0, 0);
}

static void suspend(struct remote_queue *queue)
{
    int64_t now = clock_now();
    int64_t length = SUSPENSION_TIMEOUTS * queue->timeout;
    if (queue->role == ROLE_HOME) {
        if (now >= queue->suspended_until && queue->suspensions <= MAX_DOUBLINGS)
            queue->suspensions++;
        length *= INT64_C(1) << (queue->suspensions - 1);
    }
    queue->suspended_until = now + length;
    for (struct remote_call *call; (call = TAILQ_FIRST(&queue->waiting));) {
        TAILQ_REMOVE(&queue->waiting, call, link);
        skip_call(call);
    }
}

static uint64_t deadline_milliseconds(const struct remote_queue *queue)
{
    return (uint64_t)(2 * queue->timeout / MILLISECOND);
}

/* A store's own timeouts do not bound a name lookup, a trickle of bytes or the wait in the queue.
 *
 * The store is blamed if the current exchange has run for the whole deadline, or if a call about a
 * lease is late, since such calls go first. A lease that the store then grants after all is left to
 * lapse. Otherwise the queue was merely long: a lookup gets an empty reply, and is made again when
 * the lease is claimed. */
static void on_deadline(uv_timer_t *timer)
{
    struct remote_call *call = CONTAINER_OF(timer, struct remote_call, timer);
    struct remote_queue *queue = call->queue;
    uint64_t current_age = uv_now(timer->loop) - queue->current_since;
    if (call->lease_id || current_age >= deadline_milliseconds(queue)) {
        queue->outage = note_failure(queue, "it did not answer in time");
        suspend(queue);
        reply_once(call, &(struct remote_reply){.trouble = &queue->outage});
    } else if (call->exchange.steps & EXCHANGE_WITHDRAW) {
        struct error late; /* the withdrawal stays in the queue */
        error_set(&late, ERROR_SERVICE, "the remote cache at %s did not answer in time",
                  queue->store->name);
        reply_once(call, &(struct remote_reply){.trouble = &late});
    } else if (call == queue->current) {
        reply_once(call, &(struct remote_reply){0});
    } else {
        TAILQ_REMOVE(&queue->waiting, call, link);
        end_call(call, REMOTE_CALL_DROPPED, &(struct remote_reply){0});
    }
}

/* A call to a file system has no timeout. From now on neither a request nor the daemon's exit waits
 * for the current exchange. */
static void on_stuck(uv_timer_t *watchdog)
{
    struct remote_queue *queue = CONTAINER_OF(watchdog, struct remote_queue, watchdog);
    if (clock_now() >= queue->suspended_until)
        queue->outage = note_failure(queue, "it did not answer in time");
    queue->is_stuck = true;
    suspend(queue);
    work_queue_abandon(queue->thread);
}

/* ---- Running calls. ---- */

static void run_exchange(struct task *task)
{
    struct remote_call *call = (struct remote_call *)task;
    call->failed = !exchange_run(&call->exchange, &call->error);
}

static task_step on_exchange_done;

static void start_next(struct remote_queue *queue)
{
    struct remote_call *call = TAILQ_FIRST(&queue->waiting);
    if (queue->current || !call)
        return;
    TAILQ_REMOVE(&queue->waiting, call, link);
    /* Not sooner, since a call ahead in the queue may have fetched the same entries. */
    if (call->exchange.steps & EXCHANGE_FETCH)
        index_trusted_manifests(&call->exchange.terms.key, xspan(&call->exchange.keys.trusted_keys),
                                &call->exchange.known);
    queue->current = call;
    queue->current_since = uv_now(uv_default_loop());
    uv_timer_start(&queue->watchdog, on_stuck, 2 * deadline_milliseconds(queue), 0);
    task_on_queue(queue->thread, &call->task, run_exchange, on_exchange_done);
}

/* A home store that answers just within each deadline would add seconds to every compile. So each
 * exchange that has fetched nothing is allowed an eighth of the timeout, and the store is suspended
 * once the exchanges have overrun that allowance by a whole deadline. */
static void suspend_if_slow(struct remote_queue *queue)
{
    int64_t taken = (int64_t)(uv_now(uv_default_loop()) - queue->current_since) * MILLISECOND;
    queue->overrun += taken - queue->timeout / 8;
    if (queue->overrun <= 0) {
        queue->overrun = 0;
        if (clock_now() >= queue->suspended_until)
            queue->suspensions = 0;
    } else if (queue->overrun >= 2 * queue->timeout) {
        queue->overrun = queue->timeout;
        queue->outage = note_failure(queue, "it is too slow");
        suspend(queue);
    }
}

static void on_exchange_done(struct task *task)
{
    struct remote_call *call = (struct remote_call *)task;
    struct remote_queue *queue = call->queue;
    struct exchange *exchange = &call->exchange;
    assert(queue->current == call);
    enum entry_origin origin = ORIGIN_REMOTE;
    if (queue->role == ROLE_UPSTREAM)
        origin = ORIGIN_UPSTREAM;
    size_t admitted =
        cache_admit_fetched(origin, xspan(&exchange->keys.trusted_keys), &exchange->fetched);
    counter_add(COUNTER_REMOTE_ENTRIES, admitted);
    if (exchange->stored_size)
        counter_increment(COUNTER_REMOTE_STORES);

    struct error trouble = {0};
    if (exchange->damaged)
        trouble = note_damage(queue, exchange);
    if (call->failed)
        trouble = note_failure(queue, call->error.text);
    enum remote_call_end end = REMOTE_CALL_ANSWERED;
    if (call->failed && call->error.kind == ERROR_UNREACHABLE) {
        end = REMOTE_CALL_UNREACHABLE;
        queue->outage = trouble;
        suspend(queue);
    }
    if (queue->role == ROLE_HOME && !admitted)
        suspend_if_slow(queue);
    queue->current = NULL;
    queue->is_stuck = false;
    uv_timer_stop(&queue->watchdog);
    start_next(queue);

    struct remote_reply reply = {.news = admitted > 0,
                                 .leased = exchange->leased,
                                 .leased_elsewhere = exchange->leased_elsewhere};
    /* Every node would warn of a damaged entry that stays, so a node warns only if it has removed
     * the entry. */
    if (call->failed || exchange->damaged_removed)
        reply.trouble = &trouble;
    end_call(call, end, &reply);
}

struct remote_call *remote_call_new(struct remote_queue *queue)
{
    struct remote_call *call = NEW(struct remote_call);
    uv_timer_init(uv_default_loop(), &call->timer);
    call->queue = queue;
    call->exchange.kind = queue->kind;
    call->exchange.store = queue->store;
    if (queue->role == ROLE_HOME)
        call->exchange.upkeep = &home_store_upkeep;
    return call;
}

/* A call about a lease goes behind the other such calls, but ahead of all the rest. */
static void enqueue(struct remote_queue *queue, struct remote_call *call)
{
    struct remote_call *overtaken = NULL;
    if (call->lease_id)
        overtaken = TAILQ_FIRST(&queue->waiting);
    while (overtaken && overtaken->lease_id)
        overtaken = TAILQ_NEXT(overtaken, link);
    if (overtaken)
        TAILQ_INSERT_BEFORE(overtaken, call, link);
    else
        TAILQ_INSERT_TAIL(&queue->waiting, call, link);
}

bool remote_queue_is_suspended(const struct remote_queue *queue)
{
    return queue->is_stuck || clock_now() < queue->suspended_until;
}

void remote_call_submit(struct remote_call *call)
{
    struct remote_queue *queue = call->queue;
    if (remote_queue_is_suspended(queue)) {
        skip_call(call);
        return;
    }
    if (call->done)
        uv_timer_start(&call->timer, on_deadline, deadline_milliseconds(queue), 0);
    enqueue(queue, call);
    start_next(queue);
}
