#include "server/jobs/job.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/cache/condemned.h"
#include "server/cache/counters.h"
#include "server/cache/insert.h"
#include "server/jobs/backoff.h"
#include "server/jobs/spot_check.h"
#include "server/share/lease.h"

/* A reply waits this many milliseconds for its result to be stored, so that what a client has been
 * given survives the daemon's death, and yet a slow disk holds up no one. */
enum { STORE_PATIENCE = 50 };

static void on_compiled(struct attempt *attempt, struct packet *done, const struct error *error);

struct job *job_new(const struct keyed_request *keyed, struct toolchain *toolchain,
                    struct outline *outline, void (*moved)(struct job *job, enum job_state from))
{
    struct job *job = NEW(struct job);
    job->keyed = *keyed;
    retain(keyed->packet);
    job->toolchain = retain(toolchain);
    job->outline = retain(outline);
    job->moved = moved;
    job->began = moment_next();
    job->attempt = (struct attempt){keyed->packet, outline, toolchain, .ended = on_compiled};
    uv_timer_init(uv_default_loop(), &job->timer);
    TAILQ_INIT(&job->waiters);
    return job;
}

static void destroy(uv_handle_t *timer)
{
    struct job *job = CONTAINER_OF(timer, struct job, timer);
    assert(job->state == JOB_ENDED && TAILQ_EMPTY(&job->waiters));
    release(job->keyed.packet);
    release(job->toolchain);
    release(job->outline);
    release(job->cached);
    release(job->attempt.lineage);
    free(job->miss_reason);
    free(job->remote_trouble);
    free(job);
}

static void move(struct job *job, enum job_state state)
{
    enum job_state from = job->state;
    assert(state > from);
    job->state = state;
    job->moved(job, from);
}

static void end(struct job *job)
{
    const struct cached_result *cached = job->cached;
    if (job->lease)
        job->remote_trouble = lease_take_trouble(job->lease);
    lease_end(job->lease, &job->keyed.request.sharing,
              cached && cached->is_entry ? &cached->id : NULL);
    waiter_cancel(&job->stored);
    uv_close((uv_handle_t *)&job->timer, destroy);
    move(job, JOB_ENDED);
}

/* ---- STORING ---- */

static void on_stored(struct waiter *waiter)
{
    end(CONTAINER_OF(waiter, struct job, stored));
}

static void on_store_slow(uv_timer_t *timer)
{
    end(CONTAINER_OF(timer, struct job, timer));
}

static void store(struct job *job, struct packet *done)
{
    backoff_forget(&job->keyed.key);
    /* A caller may have had it in a cache of its own. */
    counter_add(COUNTER_COMPILES,
                !is_callers_compile(&job->keyed.request) || job->cached->compile_time > 0);
    counter_add(COUNTER_COMPILE_NS, get_uint(get_field(done->frame.body, "time")));
    counter_add(COUNTER_FAILED_COMPILES, job->cached->result.verdict != VERDICT_OK);
    counters_save(); /* with the entry, since the daemon may be killed as soon as it has replied */
    job->stored.wake = on_stored;
    uv_timer_start(&job->timer, on_store_slow, STORE_PATIENCE, 0);
    wire_value body = done->frame.body;
    const struct compile_output output = {done,
                                          get_bytes(get_field(body, "result")),
                                          get_bytes(get_field(body, "manifest")),
                                          get_bytes(get_field(body, "stamped")),
                                          get_bytes(get_field(body, "unstored")),
                                          0,
                                          0};
    cache_insert(&job->keyed, &output, job->cached, span_of(job->miss_reason), &job->stored);
    if (job->attempt.was_staged)
        spot_check_consider(&job->attempt, &job->keyed, done, job->cached);
    move(job, JOB_STORING);
}

/* ---- RUNNING ---- */

static void on_compiled(struct attempt *attempt, struct packet *done, const struct error *error)
{
    static const struct error garbled = {ERROR_WORKER_LOST, "the worker sent a malformed result"};
    struct job *job = CONTAINER_OF(attempt, struct job, attempt);
    job->is_attempting = false;
    wire_value body = done ? done->frame.body : NULL;
    job->run_time = clock_now() - job->forked;
    /* The job began before its key was known or condemned. Its waiters ask for a plain compile. */
    if (done && attempt->was_staged && condemned_has_key(&job->keyed.key)) {
        job->deferred = true;
        done = NULL;
    }
    if (done)
        job->cached = cached_result_copy(get_bytes(get_field(body, "result")),
                                         get_int(get_field(body, "cpu")));
    if (done && job->cached) {
        store(job, done);
        return;
    }
    if (job->deferred) {
        end(job);
        return;
    }
    job->error = error ? error : &garbled;
    log_line("%.*s: %s", SPAN_ARG(request_title(&job->keyed.request)), job->error->text);
    counter_increment(COUNTER_LOST_JOBS);
    end(job);
}

static void start_attempt(struct job *job, struct parent *parent)
{
    job->is_attempting = true;
    job->forked = clock_now();
    attempt_start(&job->attempt, parent);
}

static void run(struct job *job)
{
    if (is_callers_compile(&job->keyed.request)) {
        job->forked = clock_now();
        move(job, JOB_RUNNING);
        return;
    }
    struct parent *parent = toolchain_parent(job->toolchain, &job->keyed.toolchain);
    if (!parent) {
        end(job);
        return;
    }
    start_attempt(job, parent);
    move(job, JOB_RUNNING);
}

void job_kill(struct job *job, const struct error *error)
{
    assert(job->state == JOB_RUNNING);
    if (job->is_attempting)
        attempt_kill(&job->attempt, error);
    else
        on_compiled(&job->attempt, NULL, error);
}

void job_defer(struct job *job)
{
    job->deferred = true;
    job_kill(job, &(struct error){ERROR_HANDBACK, "it has made way"});
}

/* It makes the frame that a worker would have sent. */
void job_supply(struct job *job, struct span made)
{
    struct document document;
    struct buffer manifest = {0};
    struct writer writer = {0};
    struct error error;
    assert(job->state == JOB_RUNNING && !job->is_attempting);
    document_parse(&document, made, &error); /* a damaged one has no result */
    int64_t cpu = get_int(get_field(&document.root, "cpu"));
    manifest_encode(&(struct manifest){0}, false, &manifest);
    frame_begin(&writer, "done", 0);
    put_bytes(put_key(&writer, "result"), get_bytes(get_field(&document.root, "result")));
    put_bytes(put_key(&writer, "manifest"), xspan(&manifest));
    put_int(put_key(&writer, "cpu"), cpu > 0 ? cpu : 0);
    put_int(put_key(&writer, "time"), cpu > 0 ? clock_now() - job->forked : 0);
    frame_end(&writer, &error); /* it is smaller than the frame that it came in */
    struct packet *done = packet_parse(writer.bytes, &error);
    on_compiled(&job->attempt, done, NULL);
    release(done);
    buffer_free(&manifest);
    document_free(&document);
}

/* ---- CLAIMING and WATCHING ---- */

static void on_lease(void *owner, enum lease_event event)
{
    struct job *job = owner;
    assert(job->state == JOB_CLAIMING || job->state == JOB_WATCHING);
    if (event == LEASE_COMPILE) {
        assert(job->state == JOB_CLAIMING); /* one that has watched has given up its slot */
        run(job);
    } else if (event != LEASE_WAIT || TAILQ_EMPTY(&job->waiters)) {
        job->leased_elsewhere = true;
        job->watched = job->state == JOB_WATCHING;
        job->holder_too_slow = event == LEASE_GIVE_UP;
        end(job);
    } else if (job->state == JOB_CLAIMING) {
        move(job, JOB_WATCHING);
    }
}

/* ---- NEW ---- */

void job_presume(struct job *job)
{
    job->attempt.presumes = true;
}

void job_start_compile(struct job *job, struct span miss_reason, bool takes_lease)
{
    assert(job->state == JOB_NEW);
    job->miss_reason = xstring(miss_reason);
    if (takes_lease)
        job->lease = lease_seek(&job->keyed.request.sharing, &job->keyed.key, on_lease, job);
    if (job->lease)
        move(job, JOB_CLAIMING);
    else
        run(job);
}
