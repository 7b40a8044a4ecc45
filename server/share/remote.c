#include "server/share/remote.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/insert.h"

enum { REMOTE_LIMIT = 16, REST_TIMEOUTS = 5 };

/* All of it is the loop's, but for the connection. */
struct remote {
    char *url;
    struct work_queue *lane;
    struct redis redis;
    TAILQ_HEAD(, errand) queue; /* those with a claim first */
    struct errand *current;     /* the one on the work queue */
    uint64_t current_since;     /* by uv_now() */
    struct buffer offers;       /* ids that are yet to be read from the store */
    int64_t resting_until;
    uint64_t trouble_count;
    struct error last_trouble;
    bool offering; /* one of the offers is under way */
};

struct errand {
    struct task task;
    uv_timer_t timer;
    TAILQ_ENTRY(errand) link;
    struct remote *remote;
    uint64_t claim;
    bool is_offer;
    struct exchange exchange;
    bool failed;
    struct error error;
    remote_callback *done; /* NULL once called */
    void *owner;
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

void remotes_close(void)
{
    for (struct remote *remote = remotes; remote < remotes + remote_count; remote++) {
        work_queue_close(remote->lane);
        redis_close(&remote->redis);
        buffer_free(&remote->offers);
        free(remote->url);
    }
}

struct remote *remote_get(struct span url)
{
    for (size_t i = 0; i < remote_count; i++)
        if (span_is(url, remotes[i].url))
            return &remotes[i];
    if (remote_count == REMOTE_LIMIT)
        return NULL;
    struct remote *remote = &remotes[remote_count++];
    remote->url = xstring(url);
    remote->lane = work_queue_open();
    TAILQ_INIT(&remote->queue);
    remote->redis = (struct redis){.timeout = settings.timeout, .lease_time = settings.lease_time};
    address_parse(&remote->redis.address, url, &remote->last_trouble);
    return remote;
}

uint64_t remote_troubles(const struct remote *remote, const struct error **last)
{
    *last = &remote->last_trouble;
    return remote->trouble_count;
}

static void note_trouble(struct remote *remote, const char *cause)
{
    struct error trouble;
    error_set(&trouble, ERROR_SERVICE, "doing without the remote cache at %s:%u: %s",
              remote->redis.address.host, remote->redis.address.port, cause);
    counter_add(COUNTER_REMOTE_ERRORS, 1);
    if (strcmp(trouble.text, remote->last_trouble.text) != 0)
        log_line("%s", trouble.text);
    remote->last_trouble = trouble;
    remote->trouble_count++;
}

static void call_back(struct errand *errand, const struct remote_reply *reply)
{
    remote_callback *done = errand->done;
    errand->done = NULL;
    if (done)
        done(errand->owner, reply);
}

static void free_errand(uv_handle_t *timer)
{
    struct errand *errand = CONTAINER_OF(timer, struct errand, timer);
    buffer_free(&errand->exchange.known);
    encoded_entry_free(&errand->exchange.encoded);
    free(errand);
}

static void offer_next(struct remote *remote);

static void conclude(struct errand *errand, const struct remote_reply *reply)
{
    uv_close((uv_handle_t *)&errand->timer, free_errand);
    if (errand->is_offer)
        offer_next(errand->remote);
    call_back(errand, reply);
}

static void on_skipped(uv_timer_t *timer)
{
    struct errand *errand = CONTAINER_OF(timer, struct errand, timer);
    conclude(errand, &(struct remote_reply){.trouble = &errand->remote->last_trouble});
}

static void rest(struct remote *remote)
{
    remote->resting_until = clock_now() + REST_TIMEOUTS * settings.timeout;
    for (struct errand *errand; (errand = TAILQ_FIRST(&remote->queue));) {
        TAILQ_REMOVE(&remote->queue, errand, link);
        uv_timer_start(&errand->timer, on_skipped, 0, 0);
    }
}

static uint64_t deadline_milliseconds(void)
{
    return (uint64_t)(2 * settings.timeout / MILLISECOND);
}

/* The time-outs of the socket bound neither a name lookup, a trickle of bytes nor the queue. A long
 * queue is no fault of the server's, and whoever it keeps from a look has another with
 * its claim. */
static void on_deadline(uv_timer_t *timer)
{
    struct errand *errand = CONTAINER_OF(timer, struct errand, timer);
    struct remote *remote = errand->remote;
    if (errand->claim || uv_now(timer->loop) - remote->current_since >= deadline_milliseconds()) {
        note_trouble(remote, "it did not answer in time");
        rest(remote);
        call_back(errand, &(struct remote_reply){.trouble = &remote->last_trouble});
    } else if (errand == remote->current) {
        call_back(errand, &(struct remote_reply){0});
    } else {
        TAILQ_REMOVE(&remote->queue, errand, link);
        conclude(errand, &(struct remote_reply){0});
    }
}

static void converse(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    errand->failed = !redis_exchange(&errand->remote->redis, &errand->exchange, &errand->error);
}

static task_step finish;

static void start_next(struct remote *remote)
{
    struct errand *errand = TAILQ_FIRST(&remote->queue);
    if (remote->current || !errand)
        return;
    TAILQ_REMOVE(&remote->queue, errand, link);
    remote->current = errand;
    remote->current_since = uv_now(uv_default_loop());
    task_on_queue(remote->lane, &errand->task, converse, finish);
}

static void finish(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    struct remote *remote = errand->remote;
    struct exchange *exchange = &errand->exchange;
    size_t adopted = cache_insert_shared(&exchange->fetched);
    counter_add(COUNTER_REMOTE_ENTRIES, adopted);
    counter_add(COUNTER_REMOTE_STORES, exchange->stored);
    if (errand->failed)
        note_trouble(remote, errand->error.text);
    if (errand->failed && errand->error.kind == ERROR_RETRY)
        rest(remote);
    remote->current = NULL;
    start_next(remote);
    conclude(errand,
             &(struct remote_reply){errand->failed ? &remote->last_trouble : NULL, adopted > 0,
                                    exchange->leased, exchange->leased_elsewhere});
}

static void dispatch(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    struct remote *remote = errand->remote;
    if (clock_now() < remote->resting_until) {
        uv_timer_start(&errand->timer, on_skipped, 0, 0);
        return;
    }
    if (errand->done)
        uv_timer_start(&errand->timer, on_deadline, deadline_milliseconds(), 0);
    struct errand *later = errand->claim ? TAILQ_FIRST(&remote->queue) : NULL;
    while (later && later->claim)
        later = TAILQ_NEXT(later, link);
    if (later)
        TAILQ_INSERT_BEFORE(later, errand, link);
    else
        TAILQ_INSERT_TAIL(&remote->queue, errand, link);
    start_next(remote);
}

static struct errand *new_errand(struct remote *remote, unsigned steps, const struct digest *key,
                                 uint64_t claim)
{
    static char host[HOST_NAME_MAX + 1];
    if (!host[0])
        gethostname(host, sizeof host - 1);
    struct errand *errand = NEW(struct errand);
    uv_timer_init(uv_default_loop(), &errand->timer);
    errand->remote = remote;
    errand->claim = claim;
    errand->exchange.steps = steps;
    errand->exchange.key = *key;
    snprintf(errand->exchange.holder, sizeof errand->exchange.holder, "%s/%d/%" PRIu64, host,
             getpid(), claim);
    return errand;
}

void remote_ask(struct remote *remote, unsigned steps, const struct digest *key, uint64_t claim,
                remote_callback *done, void *owner)
{
    struct errand *errand = new_errand(remote, steps, key, claim);
    errand->done = done;
    errand->owner = owner;
    index_manifests(key, &errand->exchange.known);
    dispatch(&errand->task);
}

static void read_parcel(struct task *task)
{
    struct exchange *exchange = &((struct errand *)task)->exchange;
    struct entry_id id = exchange->encoded.id;
    if (!store_encoded_entry(&id, &exchange->encoded))
        exchange->steps &= REDIS_RELEASE;
}

static void send_entry(struct remote *remote, unsigned steps, const struct entry_id *id,
                       uint64_t claim)
{
    struct errand *errand = new_errand(remote, steps, &id->key, claim);
    errand->is_offer = steps & REDIS_OFFER;
    errand->exchange.encoded.id = *id;
    task_on_database(&errand->task, read_parcel, dispatch);
}

/* One at a time, since there may be a whole cache of them, and requests are waiting for
 * the work queue. */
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
    send_entry(remote, REDIS_OFFER, &id, 0);
}

void remote_send(struct remote *remote, unsigned steps, const struct entry_id *id, uint64_t claim)
{
    if (!(steps & REDIS_OFFER)) {
        send_entry(remote, steps, id, claim);
        return;
    }
    buffer_append(&remote->offers, id, sizeof *id);
    if (!remote->offering)
        offer_next(remote);
}
