#include "server/share/remote.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/insert.h"

enum { REMOTE_LIMIT = 16, SUSPENSION_TIMEOUTS = 5 };

/* All of it is the loop's, but for the store. */
struct remote {
    char *url;
    struct work_queue *thread;
    const struct store_kind *kind;
    struct shared_store *store;
    TAILQ_HEAD(, remote_call) queue; /* those about a lease first */
    struct remote_call *current;     /* the one on the thread */
    uint64_t current_since;          /* by uv_now() */
    uv_timer_t watchdog;
    struct buffer offers; /* ids that are yet to be read from the store */
    int64_t suspended_until;
    struct buffer withdrawals; /* keys that could not be withdrawn during an outage */
    struct buffer overdue;     /* keys that remote_withdraw_overdue() has dealt with */
    struct error outage;       /* why it was last suspended */
    struct error last_logged;
    bool is_writable; /* by the settings of some request */
    bool offering;    /* one of the offers is under way */
    bool stuck;       /* in `current`, as on a file server that has hung */
};

/* One exchange, from its asking to its reply. */
struct remote_call {
    struct task task;
    uv_timer_t timer;
    TAILQ_ENTRY(remote_call) link;
    struct remote *remote;
    uint64_t lease_id;
    bool is_offer;
    struct exchange exchange;
    bool failed;
    struct error error;
    remote_callback *done; /* NULL once called */
    void *owner;
};

static const struct store_kind *const kinds[] = {
#define X(name) &name##_store,
    SHARED_STORES(X)
#undef X
};

static struct remote_settings settings;
static struct remote remotes[REMOTE_LIMIT];
static size_t remote_count;

void remotes_open(const struct remote_settings *chosen)
{
    settings = *chosen;
}

const struct remote_settings *remote_settings(void)
{
    return &settings;
}

bool remotes_close(void)
{
    for (size_t i = 0; i < remote_count; i++)
        if (remotes[i].current)
            return false;
    for (struct remote *remote = remotes; remote < remotes + remote_count; remote++) {
        work_queue_close(remote->thread);
        remote->kind->close(remote->store);
        buffer_free(&remote->offers);
        buffer_free(&remote->withdrawals);
        buffer_free(&remote->overdue);
        free(remote->url);
    }
    return true;
}

bool remotes_are_uploading(void)
{
    for (size_t i = 0; i < remote_count; i++)
        if (remotes[i].offering && !remotes[i].stuck)
            return true;
    return false;
}

const struct store_kind *remote_kind(struct span url)
{
    size_t kind = remote_address_kind(url);
    assert(kind < COUNT_OF(kinds));
    return kinds[kind];
}

static struct remote *find_or_open(struct span url)
{
    for (size_t i = 0; i < remote_count; i++)
        if (span_is(url, remotes[i].url))
            return &remotes[i];
    if (remote_count == REMOTE_LIMIT)
        return NULL;
    struct remote *remote = &remotes[remote_count++];
    remote->url = xstring(url);
    remote->thread = work_queue_open();
    uv_timer_init(uv_default_loop(), &remote->watchdog);
    TAILQ_INIT(&remote->queue);
    remote->kind = remote_kind(url);
    remote->store = remote->kind->open(url, settings.timeout);
    return remote;
}

struct remote *remote_for(const struct sharing *sharing)
{
    if (!sharing->remote.size)
        return NULL;
    struct remote *remote = find_or_open(sharing->remote);
    if (remote && !sharing->remote_read_only)
        remote->is_writable = true;
    return remote;
}

unsigned remote_fetch_steps(const struct sharing *sharing)
{
    if (sharing->remote_read_only)
        return EXCHANGE_FETCH;
    return EXCHANGE_FETCH | EXCHANGE_TIDY;
}

static void record_trouble(struct remote *remote, const struct error *trouble)
{
    counter_increment(COUNTER_REMOTE_ERRORS);
    if (strcmp(trouble->text, remote->last_logged.text) != 0)
        log_line("%s", trouble->text);
    remote->last_logged = *trouble;
}

/* Counts and logs a failure, and returns the warning for it. */
static struct error note_failure(struct remote *remote, const char *cause)
{
    struct error trouble;
    error_set(&trouble, ERROR_SERVICE, "doing without the remote cache at %s: %s",
              remote->store->name, cause);
    record_trouble(remote, &trouble);
    return trouble;
}

/* Likewise for the damaged entries that an exchange has met. */
static struct error note_damage(struct remote *remote, const struct exchange *exchange)
{
    struct error trouble;
    const char *action = "passed over";
    if (exchange->damaged_removed)
        action = "removed";
    error_set(&trouble, ERROR_SERVICE, "%s a damaged entry in the remote cache at %s", action,
              remote->store->name);
    record_trouble(remote, &trouble);
    return trouble;
}

static void call_back(struct remote_call *call, const struct remote_reply *reply)
{
    remote_callback *done = call->done;
    call->done = NULL;
    if (done)
        done(call->owner, reply);
}

static void free_call(uv_handle_t *timer)
{
    struct remote_call *call = CONTAINER_OF(timer, struct remote_call, timer);
    buffer_free(&call->exchange.known);
    encoded_entry_free(&call->exchange.outgoing);
    free(call);
}

static void offer_next(struct remote *remote);

static void conclude(struct remote_call *call, const struct remote_reply *reply)
{
    uv_close((uv_handle_t *)&call->timer, free_call);
    if (call->is_offer)
        offer_next(call->remote);
    call_back(call, reply);
}

static void postpone_withdrawal(const struct remote_call *call)
{
    const struct digest *key = &call->exchange.terms.key;
    if (call->exchange.steps & EXCHANGE_WITHDRAW)
        buffer_append(&call->remote->withdrawals, key, sizeof *key);
}

static void resume_withdrawals(struct remote *remote)
{
    struct buffer postponed = remote->withdrawals;
    const struct digest *keys = (const void *)postponed.data;
    remote->withdrawals = (struct buffer){0};
    for (size_t i = 0; i < xspan(&postponed).size / sizeof *keys; i++)
        remote_withdraw(remote, &keys[i], NULL, NULL);
    buffer_free(&postponed);
}

static void on_skipped(uv_timer_t *timer)
{
    struct remote_call *call = CONTAINER_OF(timer, struct remote_call, timer);
    postpone_withdrawal(call);
    conclude(call, &(struct remote_reply){.trouble = &call->remote->outage});
}

static void suspend(struct remote *remote)
{
    remote->suspended_until = clock_now() + SUSPENSION_TIMEOUTS * settings.timeout;
    for (struct remote_call *call; (call = TAILQ_FIRST(&remote->queue));) {
        TAILQ_REMOVE(&remote->queue, call, link);
        uv_timer_start(&call->timer, on_skipped, 0, 0);
    }
}

static uint64_t deadline_milliseconds(void)
{
    return (uint64_t)(2 * settings.timeout / MILLISECOND);
}

/* A store's own time-outs bound neither a name lookup, a trickle of bytes nor the queue.
 *
 * The store is blamed if it has had the exchange in hand for this long, or has held up one about a
 * lease, which goes first. A lease that it then grants after all is left to lapse. Otherwise the
 * queue was merely long: the lookup gets an empty reply, and is made again with the lease. */
static void on_deadline(uv_timer_t *timer)
{
    struct remote_call *call = CONTAINER_OF(timer, struct remote_call, timer);
    struct remote *remote = call->remote;
    if (call->lease_id || uv_now(timer->loop) - remote->current_since >= deadline_milliseconds()) {
        remote->outage = note_failure(remote, "it did not answer in time");
        suspend(remote);
        call_back(call, &(struct remote_reply){.trouble = &remote->outage});
    } else if (call->exchange.steps & EXCHANGE_WITHDRAW) {
        struct error late; /* the withdrawal stays in the queue */
        error_set(&late, ERROR_SERVICE, "the remote cache at %s did not answer in time",
                  remote->store->name);
        call_back(call, &(struct remote_reply){.trouble = &late});
    } else if (call == remote->current) {
        call_back(call, &(struct remote_reply){0});
    } else {
        TAILQ_REMOVE(&remote->queue, call, link);
        conclude(call, &(struct remote_reply){0});
    }
}

/* A call to a file system has no time-out. No one is to wait for this one again, nor is the exit.
 */
static void on_stuck(uv_timer_t *watchdog)
{
    struct remote *remote = CONTAINER_OF(watchdog, struct remote, watchdog);
    if (clock_now() >= remote->suspended_until)
        remote->outage = note_failure(remote, "it did not answer in time");
    remote->stuck = true;
    suspend(remote);
    work_queue_abandon(remote->thread);
}

static void run_exchange(struct task *task)
{
    struct remote_call *call = (struct remote_call *)task;
    call->failed = !exchange_run(&call->exchange, &call->error);
}

static task_step finish;

static void start_next(struct remote *remote)
{
    struct remote_call *call = TAILQ_FIRST(&remote->queue);
    if (remote->current || !call)
        return;
    TAILQ_REMOVE(&remote->queue, call, link);
    /* Not sooner, since a call ahead in the queue may have fetched the same entries. */
    if (call->exchange.steps & EXCHANGE_FETCH)
        index_manifests(&call->exchange.terms.key, &call->exchange.known);
    remote->current = call;
    remote->current_since = uv_now(uv_default_loop());
    uv_timer_start(&remote->watchdog, on_stuck, 2 * deadline_milliseconds(), 0);
    task_on_queue(remote->thread, &call->task, run_exchange, finish);
}

static void finish(struct task *task)
{
    struct remote_call *call = (struct remote_call *)task;
    struct remote *remote = call->remote;
    struct exchange *exchange = &call->exchange;
    assert(remote->current == call);
    size_t inserted = cache_insert_shared(&exchange->fetched);
    counter_add(COUNTER_REMOTE_ENTRIES, inserted);
    counter_add(COUNTER_REMOTE_STORES, exchange->stored);
    struct error trouble = {0};
    if (exchange->damaged)
        trouble = note_damage(remote, exchange);
    if (call->failed)
        trouble = note_failure(remote, call->error.text);
    bool is_unreachable = call->failed && call->error.kind == ERROR_UNREACHABLE;
    if (is_unreachable) {
        remote->outage = trouble;
        suspend(remote);
        postpone_withdrawal(call);
    }
    remote->current = NULL;
    remote->stuck = false;
    uv_timer_stop(&remote->watchdog);
    start_next(remote);
    if (!is_unreachable)
        resume_withdrawals(remote);
    struct remote_reply reply = {.news = inserted > 0,
                                 .leased = exchange->leased,
                                 .leased_elsewhere = exchange->leased_elsewhere};
    /* Every node would warn of a damaged entry that stays, so only the node that removes it does.
     */
    if (call->failed || exchange->damaged_removed)
        reply.trouble = &trouble;
    conclude(call, &reply);
}

static void dispatch(struct task *task)
{
    struct remote_call *call = (struct remote_call *)task;
    struct remote *remote = call->remote;
    if (remote->stuck || clock_now() < remote->suspended_until) {
        uv_timer_start(&call->timer, on_skipped, 0, 0);
        return;
    }
    if (call->done)
        uv_timer_start(&call->timer, on_deadline, deadline_milliseconds(), 0);
    struct remote_call *later = call->lease_id ? TAILQ_FIRST(&remote->queue) : NULL;
    while (later && later->lease_id)
        later = TAILQ_NEXT(later, link);
    if (later)
        TAILQ_INSERT_BEFORE(later, call, link);
    else
        TAILQ_INSERT_TAIL(&remote->queue, call, link);
    start_next(remote);
}

static struct remote_call *new_call(struct remote *remote, unsigned steps, const struct digest *key,
                                    uint64_t lease_id)
{
    static char host[HOST_NAME_MAX + 1];
    if (!host[0])
        gethostname(host, sizeof host - 1);
    struct remote_call *call = NEW(struct remote_call);
    uv_timer_init(uv_default_loop(), &call->timer);
    call->remote = remote;
    call->lease_id = lease_id;
    call->exchange.kind = remote->kind;
    call->exchange.store = remote->store;
    call->exchange.steps = steps;
    call->exchange.terms.life = settings.lease_time;
    call->exchange.terms.key = *key;
    snprintf(call->exchange.terms.holder, sizeof call->exchange.terms.holder, "%s/%d/%" PRIu64,
             host, getpid(), lease_id);
    return call;
}

void remote_ask(struct remote *remote, unsigned steps, const struct digest *key, uint64_t lease_id,
                remote_callback *done, void *owner)
{
    struct remote_call *call = new_call(remote, steps, key, lease_id);
    call->done = done;
    call->owner = owner;
    dispatch(&call->task);
}

static void read_entry(struct task *task)
{
    struct exchange *exchange = &((struct remote_call *)task)->exchange;
    struct entry_id id = exchange->outgoing.id;
    if (!store_encoded_entry(&id, &exchange->outgoing))
        exchange->steps &= EXCHANGE_RELEASE;
}

void remote_send(struct remote *remote, unsigned steps, const struct entry_id *id,
                 uint64_t lease_id)
{
    struct remote_call *call = new_call(remote, steps, &id->key, lease_id);
    call->is_offer = steps & EXCHANGE_OFFER;
    call->exchange.outgoing.id = *id;
    task_on_database(&call->task, read_entry, dispatch);
}

/* One at a time, since there may be a whole cache of them, and requests are waiting. */
static void offer_next(struct remote *remote)
{
    struct entry_id id;
    remote->offering = xspan(&remote->offers).size;
    if (!remote->offering) {
        buffer_free(&remote->offers);
        return;
    }
    remote->offers.size -= sizeof id;
    memcpy(&id, remote->offers.data + remote->offers.size, sizeof id);
    remote_send(remote, EXCHANGE_OFFER, &id, 0);
}

void remote_offer(struct remote *remote, const struct entry_id *id)
{
    buffer_append(&remote->offers, id, sizeof *id);
    if (!remote->offering)
        offer_next(remote);
}

void remote_withdraw(struct remote *remote, const struct digest *key, remote_callback *done,
                     void *owner)
{
    remote_ask(remote, EXCHANGE_WITHDRAW, key, 0, done, owner);
}

void remotes_withdraw(const struct digest *key)
{
    for (size_t i = 0; i < remote_count; i++)
        if (remotes[i].is_writable)
            remote_withdraw(&remotes[i], key, NULL, NULL);
}

void remote_withdraw_overdue(const struct sharing *sharing, const struct digest *key)
{
    struct remote *remote = remote_for(sharing);
    if (!remote || sharing->remote_read_only || digest_is_listed(key, xspan(&remote->overdue)))
        return;
    buffer_append(&remote->overdue, key, sizeof *key);
    remote_withdraw(remote, key, NULL, NULL);
}
