#include "server/share/remote.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/cache/intake.h"

enum { REMOTE_LIMIT = 16, REST_TIMEOUTS = 5 };

struct remote {
    char *url;
    struct lane *lane;
    struct redis redis; /* the lane's, but for its address */
    _Atomic int64_t resting_until;
    struct error last_trouble;
};

struct errand {
    struct task task;
    uv_timer_t deadline;
    struct remote *remote;
    struct exchange exchange;
    enum { ERRAND_DONE, ERRAND_FAILED, ERRAND_SKIPPED } fate;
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
        lane_close(remote->lane);
        redis_close(&remote->redis);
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
    remote->lane = lane_open();
    remote->redis = (struct redis){.timeout = settings.timeout, .lease_time = settings.lease_time};
    address_parse(&remote->redis.address, url, &remote->last_trouble);
    return remote;
}

static void rest(struct remote *remote)
{
    remote->resting_until = clock_now() + REST_TIMEOUTS * settings.timeout;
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
}

static void call_back(struct errand *errand, const struct remote_reply *reply)
{
    remote_callback *done = errand->done;
    errand->done = NULL;
    if (done)
        done(errand->owner, reply);
}

/* The time-outs of the socket bound neither a name lookup, a trickle of bytes nor the queue. */
static void on_deadline(uv_timer_t *timer)
{
    struct errand *errand = CONTAINER_OF(timer, struct errand, deadline);
    rest(errand->remote);
    note_trouble(errand->remote, "it did not answer in time");
    call_back(errand, &(struct remote_reply){.trouble = &errand->remote->last_trouble});
}

static void converse(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    struct remote *remote = errand->remote;
    if (clock_now() < remote->resting_until)
        errand->fate = ERRAND_SKIPPED;
    else if (!redis_exchange(&remote->redis, &errand->exchange, &errand->error))
        errand->fate = ERRAND_FAILED;
    if (errand->fate == ERRAND_FAILED && errand->error.kind == ERROR_RETRY)
        rest(remote);
}

static void free_errand(uv_handle_t *timer)
{
    struct errand *errand = CONTAINER_OF(timer, struct errand, deadline);
    buffer_free(&errand->exchange.known);
    parcel_free(&errand->exchange.parcel);
    free(errand);
}

static void finish(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    struct exchange *exchange = &errand->exchange;
    size_t adopted = intake_adopt(&exchange->fetched);
    counter_add(COUNTER_REMOTE_ENTRIES, adopted);
    counter_add(COUNTER_REMOTE_STORES, exchange->stored);
    if (errand->fate == ERRAND_FAILED)
        note_trouble(errand->remote, errand->error.text);
    uv_close((uv_handle_t *)&errand->deadline, free_errand);
    call_back(errand,
              &(struct remote_reply){errand->fate ? &errand->remote->last_trouble : NULL,
                                     adopted > 0, exchange->leased, exchange->leased_elsewhere});
}

static void skip(uv_timer_t *timer)
{
    struct errand *errand = CONTAINER_OF(timer, struct errand, deadline);
    errand->fate = ERRAND_SKIPPED;
    finish(&errand->task);
}

static void dispatch(struct task *task)
{
    struct errand *errand = (struct errand *)task;
    if (clock_now() < errand->remote->resting_until) { /* the lane may still be stuck */
        uv_timer_start(&errand->deadline, skip, 0, 0);
        return;
    }
    if (errand->done)
        uv_timer_start(&errand->deadline, on_deadline,
                       (uint64_t)(2 * settings.timeout / MILLISECOND), 0);
    task_on_lane(errand->remote->lane, task, converse, finish);
}

static struct errand *new_errand(struct remote *remote, unsigned steps, const struct digest *key,
                                 uint64_t claim)
{
    static char host[HOST_NAME_MAX + 1];
    if (!host[0])
        gethostname(host, sizeof host - 1);
    struct errand *errand = NEW(struct errand);
    uv_timer_init(uv_default_loop(), &errand->deadline);
    errand->remote = remote;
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
    struct entry_id id = exchange->parcel.id;
    if (!store_parcel(&id, &exchange->parcel))
        exchange->steps &= REDIS_RELEASE;
}

void remote_send(struct remote *remote, unsigned steps, const struct entry_id *id, uint64_t claim)
{
    struct errand *errand = new_errand(remote, steps, &id->key, claim);
    errand->exchange.parcel.id = *id;
    task_on_database(&errand->task, read_parcel, dispatch);
}
