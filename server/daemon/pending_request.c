#include "server/daemon/pending_request.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/units.h"
#include "server/cache/condemned.h"
#include "server/cache/counters.h"
#include "server/cache/insert.h"
#include "server/cache/unsaved.h"
#include "server/jobs/backoff.h"
#include "server/jobs/scheduler.h"
#include "server/share/remote.h"

enum {
    HASH_OFF_LOOP = 128 * 1024, /* bytes of request */
    LOST_JOB_LIMIT = 2,         /* one may be bad luck; two are the request's doing */
    EMPTY_JOB_LIMIT = 8,        /* jobs that compiled nothing, since the toolchain had changed */
    PENDING_LIMIT = 16384,
};

/* Those that are not done. */
static TAILQ_HEAD(, pending_request) all = TAILQ_HEAD_INITIALIZER(all);
static size_t count;

/* ---- Ending. ---- */

/* Returns its warning, for the caller to free. */
static char *stop(struct pending_request *pending)
{
    assert(pending->state != PENDING_DONE);
    pending->state = PENDING_DONE;
    waiter_cancel(&pending->parked);
    scheduler_cancel(&pending->waiter);
    release(pending->waiter.toolchain);
    buffer_free(&pending->waiter.miss_reason);
    TAILQ_REMOVE(&all, pending, link);
    count--;
    return shared_lookup_end(&pending->lookup);
}

/* A caller that brings what it has made has asked for it already, and that is the request. */
static void count_as(const struct pending_request *pending, enum counter counter)
{
    const struct request *request = &pending->keyed.request;
    bool is_second =
        request->uploaded_files.size && !request->sharing.background && !pending->waiter.leads;
    counter_add(COUNTER_REQUESTS, !is_second);
    counter_add(counter, !is_second);
}

/* It may have been freed by the time that this returns. */
static void finish(struct pending_request *pending)
{
    assert(!pending->cached != !pending->error);
    char *warning = stop(pending);
    if (!warning && pending->cached && pending->cached->result.verdict == VERDICT_OK &&
        pending->outcome != OUTCOME_BYPASS)
        warning = unsaved_take_warning(pending->cached);
    pending->warning = warning;
    pending->done(pending);
    free(warning);
}

static void fail(struct pending_request *pending, const struct error *error)
{
    /* The daemon has done all the retrying that it will. The caller's own compiler may succeed. */
    struct error final = *error;
    if (final.kind == ERROR_WORKER_LOST || final.kind == ERROR_LIMIT)
        final.kind = ERROR_HANDBACK;
    count_as(pending, COUNTER_ERRORS);
    pending->error = &final;
    finish(pending);
}

/* No one waits for a background request, and the others have the compiler run all the same. */
static bool spares_caller(const struct pending_request *pending, const struct cached_result *cached)
{
    const struct request *request = &pending->keyed.request;
    const struct result *result = &cached->result;
    return !request->sharing.background && !request->sharing.verifies &&
           !request->uploaded_files.size && !result->withheld && result->verdict != VERDICT_USAGE &&
           !(request->links && result->verdict != VERDICT_OK);
}

static void succeed(struct pending_request *pending, struct cached_result *cached,
                    enum outcome outcome)
{
    static const enum counter counters[OUTCOME_COUNT] = {COUNTER_HITS, COUNTER_MISSES,
                                                         COUNTER_JOINED, COUNTER_BYPASSES};
    count_as(pending, counters[outcome]);
    if ((outcome == OUTCOME_HIT || outcome == OUTCOME_JOINED) && spares_caller(pending, cached))
        counter_add(COUNTER_SAVED_NS, (uint64_t)cached->compile_time);
    pending->cached = cached;
    pending->outcome = outcome;
    finish(pending);
}

/* ---- The steps. Each returns true to go on, or has parked or finished the request. ---- */

static bool park(struct pending_request *pending)
{
    pending->state = PENDING_PARKED;
    pending->parked_at = clock_now();
    return false;
}

static bool act_on(struct pending_request *pending, enum progress progress,
                   const struct error *error)
{
    if (progress == PROGRESS_PARKED)
        return park(pending);
    if (progress == PROGRESS_FAILED)
        fail(pending, error);
    return progress == PROGRESS_DONE;
}

static bool is_bypass(const struct pending_request *pending)
{
    return pending->keyed.request.traits & TRAIT_BYPASS;
}

static bool is_callers(const struct pending_request *pending)
{
    return is_callers_compile(&pending->keyed.request);
}

static bool identify_toolchain(struct pending_request *pending)
{
    struct error error;
    if (is_callers(pending))
        return true;
    enum progress progress =
        toolchain_identify(pending->waiter.toolchain, pending->arrived, &pending->parked, &error);
    return act_on(pending, progress, &error);
}

static void make_key(struct pending_request *pending)
{
    struct keyed_request *keyed = &pending->keyed;
    const struct digest *identity = toolchain_identity(pending->waiter.toolchain);
    if (!digest_equal(&keyed->toolchain, identity))
        free(shared_lookup_end(&pending->lookup)); /* it has looked for another key */
    keyed->toolchain = *identity;
    if (is_bypass(pending)) {
        moment unique = moment_next(); /* so that no one joins it */
        keyed->key = digest_of((struct span){(char *)&unique, sizeof unique});
    } else {
        key_make(keyed);
    }
}

/* Warming fills the remote cache also with what this node had already. */
static void offer_to_remote(const struct sharing *sharing, const struct cached_result *cached)
{
    if (!sharing->background || sharing->remote_read_only || !cached->is_entry)
        return;
    struct remote *remote = remote_for(sharing);
    if (remote)
        remote_offer(remote, &cached->id);
}

static bool miss_in_cache(struct pending_request *pending)
{
    if (is_bypass(pending))
        return true;
    const struct keyed_request *keyed = &pending->keyed;
    struct job_waiter *waiter = &pending->waiter;
    const struct toolchain_facts facts = toolchain_facts(waiter->toolchain);
    const struct requester requester = {keyed->request.cwd, keyed->request.base_dirs,
                                        pending->arrived, &keyed->request, &facts};
    struct cached_result *cached;
    waiter->miss_reason.size = 0;
    enum lookup lookup =
        index_find(&keyed->key, &requester, &pending->parked, &cached, &waiter->miss_reason);
    if (lookup == LOOKUP_PARKED)
        return park(pending);
    if (lookup == LOOKUP_HIT) {
        offer_to_remote(&keyed->request.sharing, cached);
        succeed(pending, cached, pending->joined ? OUTCOME_JOINED : OUTCOME_HIT);
    }
    return lookup == LOOKUP_MISS;
}

static bool miss_in_shared_places(struct pending_request *pending)
{
    const struct keyed_request *keyed = &pending->keyed;
    if (is_bypass(pending) || !shared_lookup_next(&pending->lookup, &keyed->request.sharing,
                                                  &keyed->key, &pending->parked))
        return true;
    return park(pending);
}

static bool have_warm_parent(struct pending_request *pending)
{
    static const struct error absent = {ERROR_HANDBACK, "it is in no bundle"};
    struct error error;
    if (pending->bundles_only)
        return act_on(pending, PROGRESS_FAILED, &absent);
    if (!is_callers(pending) && !backoff_allows(&pending->keyed.key, clock_now(), &error))
        return act_on(pending, PROGRESS_FAILED, &error);
    /* What a caller has made ends its claim, for which a daemon that is stopping waits. */
    if (pending->after_stop && !pending->keyed.request.uploaded_files.size)
        return park(pending); /* on nothing: its client sends it to the next daemon */
    if (is_callers(pending))
        return true;
    enum progress progress =
        toolchain_warm(pending->waiter.toolchain, pending->arrived, &pending->parked, &error);
    return act_on(pending, progress, &error);
}

static void take_steps(struct pending_request *pending)
{
    assert(pending->state != PENDING_CHECKING && pending->state != PENDING_DONE);
    pending->state = PENDING_CHECKING;
    if (!identify_toolchain(pending))
        return;
    make_key(pending);
    if (condemned_has_key(&pending->keyed.key))
        remote_withdraw_overdue(&pending->keyed.request.sharing, &pending->keyed.key);
    if (!miss_in_cache(pending) || !miss_in_shared_places(pending) || !have_warm_parent(pending))
        return;
    snprintf(pending->keyed.compiler_title, sizeof pending->keyed.compiler_title, "%s",
             toolchain_title(pending->waiter.toolchain));
    /* A snapshot may be what made the wrong result. */
    if (condemned_has_key(&pending->keyed.key))
        pending->waiter.needs_plain_compile = true;
    pending->state = PENDING_WAITING_FOR_JOB;
    scheduler_submit(&pending->waiter);
}

/* ---- Going on after a wait. ---- */

static void on_woken(struct waiter *parked)
{
    struct pending_request *pending = CONTAINER_OF(parked, struct pending_request, parked);
    assert(pending->state == PENDING_PARKED);
    take_steps(pending);
}

static void succeed_with_job(struct pending_request *pending, const struct job *job)
{
    enum outcome outcome = pending->waiter.leads ? OUTCOME_MISS : OUTCOME_JOINED;
    if (!pending->waiter.leads) /* the job stores in its leader's remote cache alone */
        offer_to_remote(&pending->keyed.request.sharing, job->cached);
    succeed(pending, job->cached, is_bypass(pending) ? OUTCOME_BYPASS : outcome);
}

static void fail_with_job(struct pending_request *pending, const struct job *job)
{
    if (job->error->kind == ERROR_WORKER_LOST || job->error->kind == ERROR_LIMIT)
        backoff_note(&pending->keyed.key, job->error, clock_now(), job->run_time);
    cache_note_uncached(request_title(&pending->keyed.request), "handed back",
                        span_of(job->error->text));
    fail(pending, job->error);
}

/* A compile that began after the request arrived, in its place, is as good as its own. Anyone
 * else looks in the cache, which checks the manifest for them. */
static void on_job_ended(struct job_waiter *waiter, const struct job *job)
{
    static const struct error unstable = {ERROR_HANDBACK, "the compiler's files keep changing"};
    struct pending_request *pending = CONTAINER_OF(waiter, struct pending_request, waiter);
    assert(pending->state == PENDING_WAITING_FOR_JOB && job->state == JOB_ENDED);
    bool same_place = request_same_place(&job->keyed.request, &pending->keyed.request);
    bool empty = !job->cached && !job->error && !job->leased_elsewhere && !job->deferred;
    waiter->needs_own_directory |= !same_place && !job->leased_elsewhere;
    waiter->needs_plain_compile |= job->error != NULL; /* a snapshot may have been the cause */
    pending->joined |= job->cached || job->watched;
    if (job->remote_trouble &&
        span_equal(job->keyed.request.sharing.remote, pending->keyed.request.sharing.remote))
        shared_lookup_note_trouble(&pending->lookup, job->remote_trouble);

    if (job->cached && same_place && pending->arrived < job->began)
        succeed_with_job(pending, job);
    else if (job->error && same_place &&
             (job->error->kind != ERROR_WORKER_LOST || ++pending->lost_jobs == LOST_JOB_LIMIT))
        fail_with_job(pending, job);
    else if (empty && ++pending->empty_jobs == EMPTY_JOB_LIMIT)
        fail(pending, &unstable);
    else
        take_steps(pending);
}

static void on_claimed(struct job_waiter *waiter)
{
    struct pending_request *pending = CONTAINER_OF(waiter, struct pending_request, waiter);
    pending->claimed(pending);
}

static void hash_contents(struct task *task)
{
    struct keyed_request *keyed = &CONTAINER_OF(task, struct pending_request, hashing)->keyed;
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

/* ---- For its owner. ---- */

static void destroy(struct refcount *refcount)
{
    struct pending_request *pending = (struct pending_request *)refcount;
    assert(pending->state == PENDING_DONE);
    release(pending->keyed.packet);
    free(pending);
}

struct pending_request *pending_new(struct packet *packet, const struct request *request,
                                    uint64_t client)
{
    struct pending_request *pending = NEW(struct pending_request);
    pending->refcount = (struct refcount){1, destroy};
    pending->keyed.packet = retain(packet);
    pending->keyed.request = *request;
    pending->parked.wake = on_woken;
    pending->waiter.keyed = &pending->keyed;
    pending->waiter.toolchain = toolchain_get(request);
    pending->waiter.client = client;
    pending->waiter.job_ended = on_job_ended;
    pending->waiter.claimed = on_claimed;
    TAILQ_INSERT_TAIL(&all, pending, link);
    count++;
    return pending;
}

void pending_start(struct pending_request *pending)
{
    static const struct error full = {ERROR_HANDBACK,
                                      "the daemon's queue is at its limit of 16384 requests"};
    assert(pending->state == PENDING_NEW && pending->done && pending->arrived);
    if (count > PENDING_LIMIT) {
        fail(pending, &full);
    } else if (pending->keyed.packet->bytes.size > HASH_OFF_LOOP) {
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
        free(stop(pending));
    release(pending);
}

static bool is_overdue(const struct pending_request *pending, int64_t parked_before)
{
    return pending->state == PENDING_PARKED && pending->parked_at < parked_before &&
           (!pending->parked.list || pending->parked.awaited);
}

void pending_expire(int64_t patience)
{
    int64_t parked_before = clock_now() - patience;
    /* Failing one can cancel others, so look afresh each time. */
    for (;;) {
        struct pending_request *pending;
        TAILQ_FOREACH (pending, &all, link)
            if (is_overdue(pending, parked_before))
                break;
        if (!pending)
            return;
        struct error error = {ERROR_HANDBACK, "the daemon is stopping"};
        if (pending->parked.list)
            error_set(&error, ERROR_HANDBACK, "the request has waited %s for %s",
                      units_duration(patience).text, pending->parked.awaited);
        fail(pending, &error);
    }
}
