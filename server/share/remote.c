#include "server/share/remote.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "server/base/alloc.h"
#include "server/cache/store.h"
#include "server/share/prefetch.h"
#include "server/share/upload_waits.h"

enum { REMOTE_LIMIT = 16 /* for each role */ };

struct keys ARRAY_OF(struct digest);

struct offer {
    struct entry_id id;
    struct keyring keys;
};

struct remote {
    char *url;
    struct remote_queue queue;
    struct prefetcher prefetcher;
    struct upload_waits upload_waits;
    ARRAY(struct offer) offers; /* from `next_offer` on, entries that are yet to be uploaded */
    size_t next_offer;
    struct keys postponed;   /* keys that could not be withdrawn during an outage */
    struct keys overdue;     /* keys that remote_withdraw_overdue() has dealt with */
    bool is_local_home;      /* the store is not used, because no other node could see it */
    bool is_for_predictions; /* a second way to a store that has another struct for requests */
    bool is_writable;        /* by the settings of some request */
    bool is_offering;        /* the upload of an offer is under way */
};

static const struct store_kind *const kinds[] = {
#define X(name) &name##_store,
    SHARED_STORES(X)
#undef X
};

static struct remote_settings settings;
static struct remote remotes[2 * REMOTE_LIMIT * ROLE_COUNT];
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
        if (remotes[i].queue.current || prefetcher_is_busy(&remotes[i].prefetcher))
            return false;
    for (struct remote *remote = remotes; remote < remotes + remote_count; remote++) {
        remote_queue_close(&remote->queue);
        prefetcher_close(&remote->prefetcher);
        for (size_t i = remote->next_offer; i < remote->offers.count; i++)
            keyring_free(&remote->offers.items[i].keys);
        ARRAY_FREE(&remote->offers);
        ARRAY_FREE(&remote->postponed);
        ARRAY_FREE(&remote->overdue);
        free(remote->url);
    }
    return true;
}

void remotes_rest(void)
{
    for (size_t i = 0; i < remote_count; i++)
        prefetcher_rest(&remotes[i].prefetcher, span_of(remotes[i].url));
}

bool remotes_are_uploading(void)
{
    for (size_t i = 0; i < remote_count; i++)
        if (remotes[i].is_offering && !remotes[i].queue.is_stuck)
            return true;
    return false;
}

const struct store_kind *remote_kind(struct span url)
{
    size_t kind = remote_address_kind(url);
    assert(kind < COUNT_OF(kinds));
    return kinds[kind];
}

static remote_call_observer on_call_ended;

static struct remote *find(enum store_role role, struct span url, bool is_for_predictions)
{
    for (struct remote *remote = remotes; remote < remotes + remote_count; remote++)
        if (remote->queue.role == role && remote->is_for_predictions == is_for_predictions &&
            span_is(url, remote->url))
            return remote;
    return NULL;
}

static struct remote *open_remote(enum store_role role, struct span url, bool is_for_predictions)
{
    const struct store_kind *kind = &file_store;
    if (role != ROLE_HOME)
        kind = remote_kind(url);
    assert(remote_count < COUNT_OF(remotes));
    struct remote *remote = &remotes[remote_count++];
    remote->url = xstring(url);
    remote->is_for_predictions = is_for_predictions;
    upload_waits_init(&remote->upload_waits, settings.timeout);
    remote_queue_open(&remote->queue, role, kind, url, settings.timeout, on_call_ended);
    return remote;
}

/* `url` is a path for ROLE_HOME. Returns NULL if `url` is empty. */
static struct remote *find_or_open(enum store_role role, struct span url)
{
    struct remote *found = find(role, url, false);
    if (found || !url.size)
        return found;
    size_t count_in_role = 0;
    for (const struct remote *remote = remotes; remote < remotes + remote_count; remote++)
        if (remote->queue.role == role && !remote->is_for_predictions)
            count_in_role++;
    if (count_in_role == REMOTE_LIMIT)
        return NULL;
    return open_remote(role, url, false);
}

static struct remote *find_way_for_predictions(const struct remote *remote)
{
    return find(remote->queue.role, span_of(remote->url), true);
}

struct remote *remote_for(const struct sharing *sharing)
{
    struct remote *remote;
    if (sharing->remote.size)
        remote = find_or_open(ROLE_REMOTE, sharing->remote);
    else
        remote = find_or_open(ROLE_HOME, sharing->home_store);
    if (!remote || remote->is_local_home)
        return NULL;
    if (!sharing->remote_read_only)
        remote->is_writable = true;
    /* A suspended queue fails at once, which spares a request that joins the prediction a wait. */
    if (!sharing->is_prediction || remote_queue_is_suspended(&remote->queue))
        return remote;
    struct remote *second = find_way_for_predictions(remote);
    if (second)
        return second;
    return open_remote(remote->queue.role, span_of(remote->url), true);
}

struct remote *remote_upstream_for(const struct sharing *sharing)
{
    return find_or_open(ROLE_UPSTREAM, sharing->upstream);
}

unsigned remote_fetch_steps(const struct sharing *sharing)
{
    if (sharing->remote_read_only)
        return EXCHANGE_FETCH;
    return EXCHANGE_FETCH | EXCHANGE_TIDY;
}

/* The call takes ownership of `keys`. */
static struct remote_call *new_call(struct remote_queue *queue, struct keyring keys, unsigned steps,
                                    const struct digest *key, uint64_t lease_id)
{
    static char host[HOST_NAME_MAX + 1];
    assert(queue->role != ROLE_UPSTREAM || steps == EXCHANGE_FETCH);
    if (!host[0])
        gethostname(host, sizeof host - 1);
    struct remote_call *call = remote_call_new(queue);
    call->lease_id = lease_id;
    call->exchange.steps = steps;
    call->exchange.keys = keys;
    call->exchange.terms.life = settings.lease_time;
    call->exchange.terms.key = *key;
    snprintf(call->exchange.terms.holder, sizeof call->exchange.terms.holder, "%s/%d/%" PRIu64,
             host, getpid(), lease_id);
    return call;
}

void remote_ask(struct remote *remote, const struct sharing *sharing, unsigned steps,
                const struct digest *key, uint64_t lease_id, remote_callback *done, void *owner)
{
    struct remote_call *call = new_call(&remote->queue, keyring_of(sharing), steps, key, lease_id);
    call->done = done;
    call->owner = owner;
    remote_call_submit(call);
}

bool remote_prefetch(struct remote *remote, const struct sharing *sharing, unsigned steps,
                     const struct digest *key, remote_callback *done, void *owner)
{
    if (remote_queue_is_suspended(&remote->queue))
        return false;
    struct remote_queue *queue =
        prefetcher_choose(&remote->prefetcher, &remote->queue, span_of(remote->url));
    struct remote_call *call = new_call(queue, keyring_of(sharing), steps, key, 0);
    call->done = done;
    call->owner = owner;
    remote_call_submit(call);
    return true;
}

/* If the store no longer has the entry, all that is left to do is to release the lease. */
static void read_entry(struct task *task)
{
    struct exchange *exchange = &((struct remote_call *)task)->exchange;
    struct entry_id id = exchange->outgoing.id;
    if (!store_encoded_entry(&id, &exchange->outgoing))
        exchange->steps &= EXCHANGE_RELEASE;
}

static void on_entry_read(struct task *task)
{
    remote_call_submit((struct remote_call *)task);
}

/* Takes ownership of `keys`. */
static void upload(struct remote *remote, struct keyring keys, unsigned steps,
                   const struct entry_id *id, uint64_t lease_id)
{
    struct remote_call *call = new_call(&remote->queue, keys, steps, &id->key, lease_id);
    call->is_offer = steps & EXCHANGE_OFFER;
    call->upload_began = clock_now();
    call->exchange.outgoing.id = *id;
    if (!call->is_offer)
        upload_waits_begin(&remote->upload_waits, &id->key);
    task_on_database(&call->task, read_entry, on_entry_read);
}

void remote_send(struct remote *remote, const struct sharing *sharing, unsigned steps,
                 const struct entry_id *id, uint64_t lease_id)
{
    upload(remote, keyring_of(sharing), steps, id, lease_id);
}

/* Offers are uploaded one at a time, since there may be a whole cache of them while requests are
 * waiting. */
static void offer_next(struct remote *remote)
{
    remote->is_offering = remote->next_offer < remote->offers.count;
    if (remote->is_offering) {
        const struct offer *offer = &remote->offers.items[remote->next_offer++];
        upload(remote, offer->keys, EXCHANGE_OFFER, &offer->id, 0);
    } else {
        ARRAY_FREE(&remote->offers);
        remote->next_offer = 0;
    }
}

void remote_offer(struct remote *remote, const struct sharing *sharing, const struct entry_id *id)
{
    XARRAY_PUSH(&remote->offers, (struct offer){*id, keyring_of(sharing)});
    upload_waits_begin(&remote->upload_waits, &id->key);
    if (!remote->is_offering)
        offer_next(remote);
}

bool remote_await_upload(const struct sharing *sharing, const struct digest *key,
                         struct waiter *waiter)
{
    struct remote *remote = remote_for(sharing);
    if (!remote || sharing->remote_read_only)
        return false;
    struct remote *second = find_way_for_predictions(remote);
    return upload_waits_park(&remote->upload_waits, key, waiter) ||
           (second && upload_waits_park(&second->upload_waits, key, waiter));
}

void remote_withdraw(struct remote *remote, const struct digest *key, remote_callback *done,
                     void *owner)
{
    remote_ask(remote, &(struct sharing){0}, EXCHANGE_WITHDRAW, key, 0, done, owner);
}

void remotes_withdraw(const struct digest *key)
{
    for (size_t i = 0; i < remote_count; i++)
        if (remotes[i].is_writable && !remotes[i].is_local_home)
            remote_withdraw(&remotes[i], key, NULL, NULL);
}

void remote_withdraw_overdue(const struct sharing *sharing, const struct digest *key)
{
    struct remote *remote = remote_for(sharing);
    if (!remote || sharing->remote_read_only)
        return;
    ARRAY_FOREACH (const struct digest, withdrawn, &remote->overdue)
        if (digest_equal(withdrawn, key))
            return;
    XARRAY_PUSH(&remote->overdue, *key);
    remote_withdraw(remote, key, NULL, NULL);
}

static void resume_withdrawals(struct remote *remote)
{
    ARRAY_FOREACH (const struct digest, key, &remote->postponed)
        remote_withdraw(remote, key, NULL, NULL);
    ARRAY_FREE(&remote->postponed);
}

static void on_call_ended(const struct remote_call *call, enum remote_call_end end)
{
    struct remote *remote = CONTAINER_OF(call->queue, struct remote, queue);
    if (end == REMOTE_CALL_UNREACHABLE && call->exchange.steps & EXCHANGE_WITHDRAW)
        XARRAY_PUSH(&remote->postponed, call->exchange.terms.key);
    if (end == REMOTE_CALL_ANSWERED)
        resume_withdrawals(remote);
    if (call->exchange.store_is_local)
        remote->is_local_home = true;
    if (call->is_offer)
        offer_next(remote);
    if (call->upload_began) {
        /* A quick offer may only have found the entry present, which says nothing about writes. */
        bool was_in_time =
            call->exchange.stored_size && clock_now() - call->upload_began < settings.timeout;
        upload_waits_end(&remote->upload_waits, &call->exchange.terms.key, was_in_time);
    }
}
