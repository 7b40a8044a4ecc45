/* A pending request goes through these states. A small request skips HASHING, and cancelling leads
 * from any state to DONE.
 *
 *     NEW -> HASHING -> CHECKING -> (UPLOADING ->) DONE
 *                        |  ^
 *                        v  |
 *                  PARKED or WAITING_FOR_JOB
 */
#include "server/daemon/request/pending_request.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/units.h"
#include "server/base/task.h"
#include "server/cache/condemned.h"
#include "server/cache/explain.h"
#include "server/cache/unsaved.h"
#include "server/daemon/ahead/observer.h"
#include "server/daemon/request/accounting.h"
#include "server/jobs/compiled_ahead.h"
#include "server/jobs/scheduler.h"
#include "server/runners/backoff.h"
#include "server/share/remote.h"

enum {
    HASH_OFF_LOOP = 128 * 1024, /* a request of more bytes than this is hashed on the pool */
    LOST_JOB_LIMIT = 2,         /* one dead worker may be bad luck; two are the request's doing */
    TOOLCHAIN_CHANGE_LIMIT = 8,
    PENDING_LIMIT = 16384,
};

#define PARKING_TIME_LIMIT (30 * SECOND)

enum pending_state {
    PENDING_NEW,
    PENDING_HASHING,  /* a thread of the pool is reading `steps.keyed` */
    PENDING_CHECKING, /* taking the steps; no request is left in this state between callbacks */
    PENDING_PARKED,   /* on something that should be quick: a disk, a server, a worker's start */
    PENDING_WAITING_FOR_JOB,
    PENDING_UPLOADING, /* the answer is ready, and waits until the remote cache has the entry */
    PENDING_DONE,
};

struct pending_request {
    struct refcount refcount; /* the owner has a reference, and so has the hashing task */
    enum pending_state state;
    const struct pending_callbacks *callbacks;
    void *owner;
    TAILQ_ENTRY(pending_request) link;
    struct task hashing;
    struct request_steps steps;
    int64_t parked_at; /* by clock_now() */
    struct job_waiter waiter;
    bool has_joined; /* the request has waited for another request's compile */
    /* The answer, from PENDING_UPLOADING on. The request has a reference to the result. */
    struct cached_result *result;
    enum outcome outcome;
    struct observation observation;
    bool was_compiled_ahead; /* and this request is the first to ask for the result */
    unsigned lost_jobs;
    unsigned toolchain_changes;
};

/* The requests that are not done. */
static TAILQ_HEAD(, pending_request) unfinished = TAILQ_HEAD_INITIALIZER(unfinished);
static size_t unfinished_count;

static const struct request *request_of(const struct pending_request *pending)
{
    return &pending->steps.keyed.request;
}

/* ---- Ending. The owner may have freed the request by the time that succeed() or fail() returns.
 */

/* `cached` is the answer, or NULL. Returns the request's warning, for the caller to free; or NULL.
 */
static char *stop(struct pending_request *pending, const struct cached_result *cached)
{
    assert(pending->state != PENDING_DONE);
    pending->state = PENDING_DONE;
    scheduler_cancel(&pending->waiter);
    TAILQ_REMOVE(&unfinished, pending, link);
    unfinished_count--;
    observation_end(&pending->observation, &pending->steps.keyed, cached,
                    pending->waiter.is_leader);
    return steps_end(&pending->steps);
}

static void fail(struct pending_request *pending, const struct error *error)
{
    /* The daemon has done all the retrying that it will. The caller's own compiler may succeed. */
    struct error final = *error;
    if (final.kind == ERROR_WORKER_LOST || final.kind == ERROR_LIMIT)
        final.kind = ERROR_HANDBACK;
    account_for_error(request_of(pending), pending->waiter.is_leader);
    free(stop(pending, NULL));
    pending->callbacks->done(pending->owner, &(struct pending_answer){.error = &final});
}

static void offer_to_remote(const struct sharing *sharing, const struct cached_result *cached)
{
    if (sharing->remote_read_only || !cached->is_entry)
        return;
    struct remote *remote = remote_for(sharing);
    if (remote)
        remote_offer(remote, sharing, &cached->id);
}

static void deliver(struct pending_request *pending, struct cached_result *cached,
                    enum outcome outcome)
{
    const struct request *request = request_of(pending);
    account_for_result(request, pending->waiter.is_leader, outcome, cached);
    struct pending_answer answer = {
        .cached = cached,
        .outcome = outcome,
        .was_fetched = pending->steps.lookup.next != PLACE_BUNDLES,
        .was_compiled_ahead = pending->was_compiled_ahead,
        .forecast = observation_forecast(&pending->observation),
    };
    char *warning = stop(pending, cached);
    if (!warning && cached->result.verdict == VERDICT_OK && outcome != OUTCOME_BYPASS)
        warning = unsaved_take_warning(cached);
    answer.warning = warning;
    pending->callbacks->done(pending->owner, &answer);
    free(warning);
}

static void succeed(struct pending_request *pending, struct cached_result *cached,
                    enum outcome outcome)
{
    const struct request *request = request_of(pending);
    if (outcome == OUTCOME_HIT || outcome == OUTCOME_JOINED) {
        enum ahead_use use = compiled_ahead_use(&pending->steps.keyed.key, cached);
        pending->was_compiled_ahead = use != AHEAD_NOT_USED;
        /* A job stores its result only in its leader's remote cache, and warming fills the remote
         * cache also with the entries that this node had already. The leader may have had no key to
         * sign with. */
        bool signs_joined_result = outcome == OUTCOME_JOINED && request->sharing.signing_key.size;
        if (request->sharing.background || use == AHEAD_USED_UNSHARED || signs_joined_result)
            offer_to_remote(&request->sharing, cached);
    }
    bool is_plain_hit = outcome == OUTCOME_HIT && !request->sharing.background &&
                        !request->uploaded_files.size && !pending->was_compiled_ahead;
    if (!is_plain_hit && cached->is_entry &&
        remote_await_upload(&request->sharing, &cached->id.key, &pending->steps.parked)) {
        pending->state = PENDING_UPLOADING;
        pending->result = retain(cached);
        pending->outcome = outcome;
    } else {
        deliver(pending, cached, outcome);
    }
}

/* ---- Taking the steps. ---- */

static void wait_for_job(struct pending_request *pending)
{
    /* A snapshot may be what produced the condemned result. */
    if (condemned_has_key(&pending->steps.keyed.key))
        pending->waiter.request.needs_plain_compile = true;
    pending->waiter.miss_reason = xspan(&pending->steps.miss_reason);
    pending->state = PENDING_WAITING_FOR_JOB;
    scheduler_submit(&pending->waiter);
}

static void take_steps(struct pending_request *pending)
{
    assert(pending->state != PENDING_CHECKING && pending->state != PENDING_DONE);
    struct cached_result *cached;
    struct error error;
    pending->state = PENDING_CHECKING;
    enum steps_result result = steps_take(&pending->steps, &cached, &error);
    if (result == STEPS_HIT || pending->steps.has_missed)
        observation_begin(&pending->observation, pending->steps.arrival.client,
                          &pending->steps.keyed, pending->steps.has_missed);
    switch (result) {
    case STEPS_HIT:
        succeed(pending, cached, pending->has_joined ? OUTCOME_JOINED : OUTCOME_HIT);
        break;
    case STEPS_NEED_JOB:
        wait_for_job(pending);
        break;
    case STEPS_PARKED:
        pending->state = PENDING_PARKED;
        pending->parked_at = clock_now();
        break;
    case STEPS_FAILED:
        fail(pending, &error);
        break;
    }
}

static void on_woken(struct waiter *parked)
{
    struct pending_request *pending = CONTAINER_OF(parked, struct pending_request, steps.parked);
    assert(pending->state == PENDING_PARKED || pending->state == PENDING_UPLOADING);
    if (pending->state == PENDING_PARKED) {
        take_steps(pending);
        return;
    }
    retain(pending); /* the owner may free the request, and with it the result, during the call */
    deliver(pending, pending->result, pending->outcome);
    release(pending);
}

static void hash_contents(struct task *task)
{
    struct keyed_request *keyed = &CONTAINER_OF(task, struct pending_request, hashing)->steps.keyed;
    key_hash_contents(keyed, keyed->packet->frame.document.zone);
}

static void on_hashed(struct task *task)
{
    struct pending_request *pending = CONTAINER_OF(task, struct pending_request, hashing);
    assert(pending->state == PENDING_HASHING || pending->state == PENDING_DONE);
    if (pending->state == PENDING_HASHING)
        take_steps(pending);
    release(pending);
}

/* ---- After a job. ---- */

/* Whether a job has ended with files from another client's recording, which `request` does not
 * trust. The request that has brought the files gets only their entry's id. */
static bool distrusts_replay(const struct request *request, const struct cached_result *cached)
{
    return cached->provenance.origin == ORIGIN_REPLAYED && request->sharing.trusted_keys.size &&
           !request->uploaded_files.size;
}

/* A compile that began after the request arrived, in the request's directory, is as good as the
 * request's own. Any other request looks in the cache, which checks the new manifest for it. */
static void take_job_result(struct pending_request *pending, const struct job_outcome *job)
{
    const struct request *request = request_of(pending);
    pending->has_joined = true;
    if (!request_same_place(&job->keyed->request, request) ||
        pending->steps.arrival.time > job->began || distrusts_replay(request, job->cached))
        take_steps(pending);
    else if (request->traits & TRAIT_BYPASS)
        succeed(pending, job->cached, OUTCOME_BYPASS);
    else if (pending->waiter.is_leader)
        succeed(pending, job->cached, OUTCOME_MISS);
    else
        succeed(pending, job->cached, OUTCOME_JOINED);
}

static void take_job_error(struct pending_request *pending, const struct job_outcome *job)
{
    const struct request *request = request_of(pending);
    const struct error *error = job->error;
    bool same_place = request_same_place(&job->keyed->request, request);
    /* A prediction may have come too early, such as before the program wrote the source's file. */
    bool was_prediction = job->keyed->request.sharing.is_prediction;
    if (!same_place || (was_prediction && error->kind == ERROR_HANDBACK) ||
        (error->kind == ERROR_WORKER_LOST && ++pending->lost_jobs < LOST_JOB_LIMIT)) {
        take_steps(pending);
        return;
    }
    if (error->kind == ERROR_WORKER_LOST || error->kind == ERROR_LIMIT)
        backoff_note(&pending->steps.keyed.key, error, clock_now(), job->run_time);
    explain_note_uncached(request_title(request), "handed back", span_of(error->text));
    fail(pending, error);
}

static void on_job_ended(struct job_waiter *waiter, const struct job_outcome *job)
{
    static const struct error unstable = {ERROR_HANDBACK, "the compiler's files keep changing"};
    struct pending_request *pending = CONTAINER_OF(waiter, struct pending_request, waiter);
    assert(pending->state == PENDING_WAITING_FOR_JOB);
    if (job->remote_trouble &&
        span_equal(job->keyed->request.sharing.remote, request_of(pending)->sharing.remote))
        shared_lookup_note_trouble(&pending->steps.lookup, job->remote_trouble);

    switch (job->ending) {
    case JOB_COMPILED:
        take_job_result(pending, job);
        break;
    case JOB_FAILED:
        take_job_error(pending, job);
        break;
    case JOB_TOOLCHAIN_CHANGED:
        if (++pending->toolchain_changes < TOOLCHAIN_CHANGE_LIMIT)
            take_steps(pending);
        else
            fail(pending, &unstable);
        break;
    case JOB_WAITED_ELSEWHERE:
    case JOB_HOLDER_TOO_SLOW:
        pending->has_joined = true;
        take_steps(pending);
        break;
    case JOB_FOUND_ELSEWHERE:
    case JOB_REQUEUED:
        take_steps(pending);
        break;
    }
}

static void ask_caller(struct job_waiter *waiter)
{
    struct pending_request *pending = CONTAINER_OF(waiter, struct pending_request, waiter);
    assert(pending->callbacks->ask_caller);
    pending->callbacks->ask_caller(pending->owner);
}

/* ---- For the owner. ---- */

static void destroy(struct refcount *refcount)
{
    struct pending_request *pending = (struct pending_request *)refcount;
    assert(pending->state == PENDING_DONE);
    release(pending->result);
    release(pending->steps.keyed.packet);
    free(pending);
}

struct pending_request *pending_new(struct packet *packet, const struct request *request,
                                    const struct arrival *arrival,
                                    const struct pending_callbacks *callbacks, void *owner)
{
    struct pending_request *pending = NEW(struct pending_request);
    pending->refcount = (struct refcount){1, destroy};
    pending->callbacks = callbacks;
    pending->owner = owner;
    steps_init(&pending->steps, packet, request, arrival);
    pending->steps.parked.wake = on_woken;
    pending->waiter.request.keyed = &pending->steps.keyed;
    pending->waiter.request.toolchain = pending->steps.toolchain;
    pending->waiter.client = arrival->client;
    pending->waiter.job_ended = on_job_ended;
    pending->waiter.ask_caller = ask_caller;
    TAILQ_INSERT_TAIL(&unfinished, pending, link);
    unfinished_count++;
    return pending;
}

void pending_start(struct pending_request *pending)
{
    static const struct error full = {ERROR_HANDBACK,
                                      "the daemon's queue is at its limit of 16384 requests"};
    assert(pending->state == PENDING_NEW);
    if (unfinished_count > PENDING_LIMIT) {
        fail(pending, &full);
    } else if (pending->steps.keyed.packet->bytes.size > HASH_OFF_LOOP) {
        pending->state = PENDING_HASHING;
        retain(pending);
        task_on_pool(&pending->hashing, hash_contents, on_hashed);
    } else {
        hash_contents(&pending->hashing);
        take_steps(pending);
    }
}

void pending_free(struct pending_request *pending)
{
    if (pending && pending->state != PENDING_DONE)
        free(stop(pending, NULL));
    release(pending);
}

static struct pending_request *find_overdue(int64_t parked_before)
{
    struct pending_request *pending;
    TAILQ_FOREACH (pending, &unfinished, link) {
        const struct waiter *parked = &pending->steps.parked;
        bool has_own_time_limit = parked->list && !parked->awaited;
        if (pending->state == PENDING_PARKED && pending->parked_at < parked_before &&
            !has_own_time_limit)
            return pending;
    }
    return NULL;
}

void pending_requests_expire(void)
{
    int64_t parked_before = clock_now() - PARKING_TIME_LIMIT;
    /* Failing a request can cancel others, so search afresh each time. */
    struct pending_request *pending;
    while ((pending = find_overdue(parked_before))) {
        const struct waiter *parked = &pending->steps.parked;
        struct error error = {ERROR_HANDBACK, "the daemon is stopping"};
        if (parked->list)
            error_set(&error, ERROR_HANDBACK, "the request has waited %s for %s",
                      units_duration(PARKING_TIME_LIMIT).text, parked->awaited);
        fail(pending, &error);
    }
}
