#include "server/daemon/pending_request.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/task.h"
#include "server/cache/counters.h"
#include "server/jobs/backoff.h"
#include "server/jobs/scheduler.h"
#include "server/share/remote.h"
#include "server/share/shared_lookup.h"

enum {
    HASH_OFF_LOOP = 128 * 1024, /* bytes of request */
    LOST_JOB_LIMIT = 2,         /* one may be bad luck; two are the request's doing */
    FALSE_START_LIMIT = 8,
    QUEUE_LIMIT = 16384,
};

struct query {
    struct task hashing;
    struct ticket *ticket; /* NULL if it was cancelled while it was being hashed */
    struct order order;
    struct waiter waiter;
    struct search search;
    TAILQ_ENTRY(query) link;
    moment arrived;
    int64_t parked; /* when, if it is waiting for something that should be quick */
    bool late;
    bool being_hashed;
    bool rode; /* it has waited for someone else's compile */
    unsigned lost_jobs;
    unsigned false_starts;
};

static TAILQ_HEAD(, query) queries = TAILQ_HEAD_INITIALIZER(queries);
static size_t query_count;

static void destroy(struct query *query)
{
    waiter_cancel(&query->waiter);
    free(search_end(&query->search));
    scheduler_cancel(&query->order);
    TAILQ_REMOVE(&queries, query, link);
    query_count--;
    release(query->order.keyed.packet);
    release(query->order.toolchain);
    buffer_free(&query->order.why);
    free(query);
}

static void finish(struct query *query, struct cached_result *answer, enum outcome outcome,
                   const struct error *error)
{
    struct ticket *ticket = query->ticket;
    ticket->query = NULL;
    counter_add(COUNTER_REQUESTS, 1);
    char *warning = search_end(&query->search);
    destroy(query);
    ticket->done(ticket, &(struct conclusion){answer, outcome, error, warning});
    free(warning);
}

static void fail(struct query *query, const struct error *error)
{
    /* To a client, "retry" means another daemon, and this one has done the retrying. */
    struct error final = *error;
    if (final.kind == ERROR_RETRY || final.kind == ERROR_LIMIT)
        final.kind = ERROR_HANDBACK;
    counter_add(COUNTER_ERRORS, 1);
    finish(query, NULL, OUTCOME_BYPASS, &final);
}

static void reply(struct query *query, struct cached_result *answer, enum outcome outcome)
{
    static const enum counter counters[OUTCOME_COUNT] = {COUNTER_HITS, COUNTER_MISSES,
                                                         COUNTER_JOINED, COUNTER_BYPASSES};
    counter_add(counters[outcome], 1);
    if (outcome == OUTCOME_HIT || outcome == OUTCOME_JOINED)
        counter_add(COUNTER_SAVED_NS, (uint64_t)answer->compile_time);
    finish(query, answer, outcome, NULL);
}

static bool is_bypass(const struct query *query)
{
    return query->order.keyed.request.traits & TRAIT_BYPASS;
}

/* Warming fills the remote cache also with what this node had already. */
static void offer(const struct sharing *sharing, const struct cached_result *answer)
{
    bool wanted = sharing->background && sharing->remote.size && !sharing->read_only;
    struct remote *remote = wanted && answer->in_cache ? remote_get(sharing->remote) : NULL;
    if (remote)
        remote_send(remote, REDIS_OFFER, &answer->id, 0);
}

/* Returns false if the request has been answered or parked. */
static bool consult_cache(struct query *query)
{
    struct keyed_request *keyed = &query->order.keyed;
    keyed->toolchain = *toolchain_identity(query->order.toolchain);
    if (is_bypass(query)) {
        /* A key of its own, so that no one joins it. */
        moment unique = moment_next();
        keyed->key = digest_of((struct span){(char *)&unique, sizeof unique});
        return true;
    }
    keyed->key = key_of(&keyed->request, &keyed->digests, &keyed->toolchain);
    struct cached_result *answer;
    struct requester requester = {keyed->request.cwd, query->arrived, &keyed->request,
                                  toolchain_exposures(query->order.toolchain)};
    query->order.why.size = 0;
    enum lookup finding =
        index_find(&keyed->key, &requester, &query->waiter, &answer, &query->order.why);
    const struct sharing *sharing = &keyed->request.sharing;
    if (finding == LOOKUP_MISS &&
        search_further(&query->search, sharing, &keyed->key, &query->waiter))
        finding = LOOKUP_PARKED;
    if (finding == LOOKUP_HIT) {
        offer(sharing, answer);
        reply(query, answer, query->rode ? OUTCOME_JOINED : OUTCOME_HIT);
    } else if (finding == LOOKUP_PARKED) {
        query->parked = clock_now();
    }
    return finding == LOOKUP_MISS;
}

static void advance(struct query *query)
{
    struct order *order = &query->order;
    struct error error;
    query->parked = 0;
    enum progress progress =
        toolchain_identify(order->toolchain, query->arrived, &query->waiter, &error);
    if (progress == PROGRESS_DONE && !consult_cache(query))
        return;
    if (progress == PROGRESS_DONE && !backoff_allows(&order->keyed.key, clock_now(), &error))
        progress = PROGRESS_FAILED;
    if (progress == PROGRESS_DONE) /* a late one is parked on nothing, until the daemon has gone */
        progress = query->late
                       ? PROGRESS_PARKED
                       : toolchain_warm(order->toolchain, query->arrived, &query->waiter, &error);

    if (progress == PROGRESS_FAILED) {
        fail(query, &error);
    } else if (progress == PROGRESS_PARKED) {
        query->parked = clock_now();
    } else {
        snprintf(order->keyed.compiler, sizeof order->keyed.compiler, "%s",
                 toolchain_title(order->toolchain));
        scheduler_submit(order);
    }
}

static void on_wake(struct waiter *waiter)
{
    advance(CONTAINER_OF(waiter, struct query, waiter));
}

static void fail_in_flight(struct query *query, const struct landing *landing)
{
    if (landing->error->kind == ERROR_RETRY || landing->error->kind == ERROR_LIMIT)
        backoff_note(&query->order.keyed.key, landing->error, clock_now(), landing->took);
    intake_note_handback(request_title(&query->order.keyed.request), landing->error);
    fail(query, landing->error);
}

/* A compile that began after the request arrived, in its directory, is as good as its own. Anyone
 * else looks in the cache, which checks the manifest for them. */
static void on_landed(struct order *order, const struct landing *landing)
{
    static const struct error unstable = {ERROR_HANDBACK, "the compiler's files keep changing"};
    struct query *query = CONTAINER_OF(order, struct query, order);
    const struct error *error = landing->error;
    bool same_place = span_equal(landing->cwd, order->keyed.request.cwd);
    bool its_own = same_place && query->arrived < landing->began;
    order->rider.picky |= !same_place && !landing->lease_waits;
    query->rode |= landing->answer || landing->lease_waits;

    if (landing->answer && its_own)
        reply(query, landing->answer,
              is_bypass(query) ? OUTCOME_BYPASS
              : landing->led   ? OUTCOME_MISS
                               : OUTCOME_JOINED);
    else if (error && same_place &&
             (error->kind != ERROR_RETRY || ++query->lost_jobs == LOST_JOB_LIMIT))
        fail_in_flight(query, landing);
    else if (!error && !landing->answer && !landing->lease_waits &&
             ++query->false_starts == FALSE_START_LIMIT)
        fail(query, &unstable);
    else
        advance(query);
}

static void take_digests(struct task *task)
{
    struct keyed_request *keyed = &((struct query *)task)->order.keyed;
    keyed->digests = key_digests(&keyed->request);
}

static void on_hashed(struct task *task)
{
    struct query *query = (struct query *)task;
    query->being_hashed = false;
    if (query->ticket)
        advance(query);
    else
        destroy(query);
}

void query_cancel(struct ticket *ticket)
{
    struct query *query = ticket->query;
    ticket->query = NULL;
    if (query && query->being_hashed)
        query->ticket = NULL;
    else if (query)
        destroy(query);
}

void query_begin(struct ticket *ticket, struct packet *packet, const struct request *request,
                 const struct asking *asking)
{
    struct query *query = NEW(struct query);
    struct order *order = &query->order;
    TAILQ_INSERT_TAIL(&queries, query, link);
    ticket->query = query;
    query->ticket = ticket;
    query->arrived = asking->arrived;
    query->late = asking->late;
    query->waiter.wake = on_wake;
    order->landed = on_landed;
    order->rider.client = asking->client;
    order->keyed.packet = retain(packet);
    order->keyed.request = *request;
    order->toolchain = toolchain_get(&request->toolchain);
    if (++query_count > QUEUE_LIMIT) {
        fail(query, &(struct error){ERROR_HANDBACK,
                                    "the daemon's queue is at its limit of 16384 requests"});
    } else if (packet->bytes.size > HASH_OFF_LOOP) {
        query->being_hashed = true;
        task_on_pool(&query->hashing, take_digests, on_hashed);
    } else {
        take_digests(&query->hashing);
        advance(query);
    }
}

void queries_expire(int64_t parked_before)
{
    static const struct error stuck = {ERROR_HANDBACK, "the daemon is waiting for a file system"};
    static const struct error stopping = {ERROR_HANDBACK, "the daemon is stopping"};
    /* Failing one can cancel others, so look afresh each time. */
    for (;;) {
        struct query *query;
        TAILQ_FOREACH (query, &queries, link)
            if (query->parked && query->parked < parked_before)
                break;
        if (!query)
            return;
        fail(query, query->late ? &stopping : &stuck);
    }
}
