/* Jobs on their way to the daemon and back. A job keeps its frame until it is answered, so that it
 * can be sent again to another daemon, or given to a worker of the caller's own.
 *
 *     unsent -> sent -> settled, with a result or with the reason for compiling locally
 *
 * While the daemon is out, jobs that name bundles go to one that serves only those. */
#include "client/lib/batch.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "client/lib/connection.h"
#include "client/lib/fallback.h"
#include "client/lib/record.h"
#include "client/lib/result.h"
#include "client/lib/scratch_name.h"
#include "client/lib/verify.h"
#include "common/clock.h"
#include "common/units.h"

/* Batch systems kill daemons in the normal course of things, but not this often in a row. */
enum { LOSS_LIMIT = 4 };

/* After the daemon has failed, later jobs do not wait for it again until this has passed. */
#define RETRY_AFTER (30 * SECOND)
/* How long wj_submit() waits for a daemon that is not reading. wj_wait() sends the rest. */
#define SUBMIT_PATIENCE SECOND

TAILQ_HEAD(job_list, wj_job);

struct wj_job {
    wj_batch *batch;
    struct job_list *list;
    TAILQ_ENTRY(wj_job) link;
    uint64_t id;
    struct prepared_request request;
    wj_result *result;
    bool local; /* it is to be compiled here: there is no result, or there is one to verify */
    char *warning;
    struct fallback *fallback;
};

struct wj_batch {
    struct connection connection;
    struct job_list unsent;
    struct job_list sent;
    struct job_list settled;
    size_t pushed; /* bytes of the first unsent job that have gone */
    uint64_t last_id;
    struct found_library found[COMPILER_COUNT];
    struct buffer *entries; /* set in a background batch */

    bool strict;
    int64_t patience;
    int64_t heard;  /* when the daemon last showed signs of life, or was first waited for */
    int64_t paused; /* when the caller last stopped waiting */
    unsigned losses;
    struct {
        int64_t until;
        uint64_t directory;
        struct error error;
        bool without_bundles; /* their own daemon has failed too */
    } outage;
};

static void move(wj_job *job, struct job_list *list)
{
    if (job->list)
        TAILQ_REMOVE(job->list, job, link);
    job->list = list;
    TAILQ_INSERT_TAIL(list, job, link);
}

static void enqueue(wj_job *job)
{
    wj_batch *batch = job->batch;
    if (TAILQ_EMPTY(&batch->unsent) && TAILQ_EMPTY(&batch->sent))
        batch->heard = batch->paused = clock_now();
    move(job, &batch->unsent);
}

static void settle(wj_job *job, wj_result *result)
{
    job->result = result;
    job->local =
        job->request.verify && result_answer(result) && wj_result_cache(result) == WJ_CACHE_HIT;
    if (!job->local && !job->request.scratch)
        buffer_free(&job->request.frame);
    move(job, &job->batch->settled);
}

/* `outage` says whether the daemon has failed, or only declined this job. */
static void settle_locally(wj_job *job, const char *warning, bool outage)
{
    if (job->request.no_fallback) {
        settle(job, result_of_failure(outage ? WJ_ERROR_SERVICE : WJ_ERROR_USAGE,
                                      "WARMJIT_DISABLE is on", warning));
        return;
    }
    job->local = true;
    job->warning = warning ? strdup(warning) : NULL;
    move(job, &job->batch->settled);
}

static void free_job(wj_job *job)
{
    wj_result_free(job->result);
    fallback_free(job->fallback);
    buffer_free(&job->request.frame);
    free(job->warning);
    free(job);
}

/* Makes every job that is in flight unsent again, in its old order. */
static void rewind_jobs(wj_batch *batch)
{
    wj_job *job;
    TAILQ_CONCAT(&batch->sent, &batch->unsent, link);
    TAILQ_CONCAT(&batch->unsent, &batch->sent, link);
    TAILQ_FOREACH (job, &batch->unsent, link)
        job->list = &batch->unsent;
    batch->pushed = 0;
}

static void settle_for_outage(wj_job *job)
{
    const struct error *error = &job->batch->outage.error;
    if (job->batch->strict)
        settle(job, result_of_error(error, NULL));
    else
        settle_locally(job, error->text, true);
}

static void give_up_on_daemon(wj_batch *batch)
{
    connection_close(&batch->connection);
    rewind_jobs(batch);
    batch->losses = 0;
    batch->heard = clock_now();
    const wj_job *first = TAILQ_FIRST(&batch->unsent);
    if (first && first->request.has_bundles && !batch->outage.without_bundles &&
        connection_open_for_bundles(&batch->connection))
        return;
    for (wj_job *job; (job = TAILQ_FIRST(&batch->unsent));)
        settle_for_outage(job);
}

static void handle_failure(wj_batch *batch, struct error *error)
{
    if (batch->connection.for_bundles) {
        batch->outage.without_bundles = true;
        give_up_on_daemon(batch);
        return;
    }
    if (daemon_is_gone(error) && ++batch->losses < LOSS_LIMIT) {
        connection_close(&batch->connection);
        rewind_jobs(batch);
        batch->heard = clock_now();
        return;
    }
    if (daemon_is_gone(error))
        error_set(error, ERROR_SERVICE, "the daemon keeps going away: %s", error->text);
    if (error->kind == ERROR_TIMEOUT)
        error_set(error, ERROR_SERVICE, "the daemon has not answered for %s",
                  units_duration(batch->patience).text);
    batch->outage.until = clock_now() + RETRY_AFTER;
    batch->outage.directory = connection_cache_choice();
    batch->outage.error = *error;
    batch->outage.without_bundles = false;
    give_up_on_daemon(batch);
}

static void take_reply(wj_job *job, struct frame *frame)
{
    struct error error;
    struct result result;
    if (frame_is_error(frame, &error) ||
        !result_get(&result, &frame->document, frame->body, &error)) {
        if (error.kind == ERROR_INVALID)
            settle(job, result_of_error(&error, NULL));
        else if (job->batch->connection.for_bundles)
            settle_for_outage(job);
        else
            settle_locally(job, error.text, false);
        return;
    }
    struct span ids = get_bytes(get_field(frame->body, "entries"));
    struct span warning = get_bytes(get_field(frame->body, "warning"));
    if (job->batch->entries)
        buffer_append(job->batch->entries, ids.data, ids.size);
    if (warning.size)
        error_set(&error, ERROR_SERVICE, "%.*s", SPAN_ARG(warning));
    settle(job, result_of_answer(&result, outcome_parse(get_bytes(get_field(frame->body, "cache"))),
                                 get_int(get_field(frame->body, "compile_ns")),
                                 warning.size ? error.text : NULL));
}

/* Fails if the daemon has turned the whole connection away. */
static bool take_frame(wj_batch *batch, struct frame *frame, struct error *error)
{
    if (frame->id == 0)
        return !frame_is_error(frame, error);
    wj_job *job;
    TAILQ_FOREACH (job, &batch->sent, link)
        if (job->id == frame->id)
            break;
    if (job && (span_is(frame->type, "result") || span_is(frame->type, "error"))) {
        take_reply(job, frame);
        batch->losses = 0;
    } else if (job && span_is(frame->type, "claimed")) {
        settle(job, result_of_claim());
    }
    return true;
}

static bool receive(wj_batch *batch, struct error *error)
{
    struct channel *channel = &batch->connection.channel;
    struct frame frame;
    if (!channel_pull(channel, error))
        return false;
    batch->heard = clock_now();
    while (channel_take(channel, &frame, error)) {
        if (!frame.body)
            return true;
        bool ok = take_frame(batch, &frame, error);
        document_free(&frame.document);
        if (!ok)
            return false;
    }
    return false;
}

/* A failure to send is left for receive() to find, since the daemon may have said why it
 * hung up. */
static void send_unsent(wj_batch *batch)
{
    struct error ignored;
    for (wj_job *job; (job = TAILQ_FIRST(&batch->unsent));) {
        struct span rest = span_from(buffer_span(&job->request.frame), batch->pushed);
        channel_push(&batch->connection.channel, &rest, &ignored);
        batch->pushed = job->request.frame.size - rest.size;
        if (rest.size)
            return;
        batch->pushed = 0;
        move(job, &batch->sent);
    }
}

/* Stands for whichever job is settled first. */
static const wj_job any_job;

static bool is_over(const wj_batch *batch, const wj_job *awaited)
{
    if (awaited == &any_job)
        return !TAILQ_EMPTY(&batch->settled);
    return awaited ? awaited->list == &batch->settled : TAILQ_EMPTY(&batch->unsent);
}

static bool exchange(wj_batch *batch, const wj_job *awaited, int64_t deadline, struct error *error)
{
    struct channel *channel = &batch->connection.channel;
    if (channel->fd < 0 && !connection_open(&batch->connection, deadline, batch->patience, error))
        return false;
    send_unsent(batch);
    if (!connection_check_namespace(&batch->connection, error))
        return false;
    if (is_over(batch, awaited))
        return true;
    int events = channel_wait(channel, POLLIN | (TAILQ_EMPTY(&batch->unsent) ? 0 : POLLOUT),
                              deadline, error);
    if (events == POLLOUT)
        batch->heard = clock_now(); /* it has read something */
    return events == POLLOUT || (events && receive(batch, error));
}

static bool is_queued(wj_batch *batch)
{
    struct places places;
    return !batch->connection.for_bundles && places_find(&places, &(struct error){0}) &&
           connect_is_queued(places.socket, batch->patience, &batch->heard);
}

/* Until `awaited` is settled or, without one, all is sent; or until the deadline. */
static void pump(wj_batch *batch, const wj_job *awaited, int64_t deadline)
{
    if (is_over(batch, awaited))
        return;
    if (batch->connection.for_bundles && clock_now() >= batch->outage.until &&
        TAILQ_EMPTY(&batch->sent))
        connection_close(&batch->connection); /* the real one may be back */
    if (!connection_check(&batch->connection)) {
        /* Time that the caller has spent elsewhere is not the silence of a daemon yet to be
         * reached. */
        batch->heard += clock_now() - batch->paused;
        rewind_jobs(batch);
        if (!batch->strict && clock_now() < batch->outage.until &&
            batch->outage.directory == connection_cache_choice())
            give_up_on_daemon(batch);
    }
    while (!is_over(batch, awaited)) {
        struct error error;
        int64_t hung = batch->heard + batch->patience;
        if (exchange(batch, awaited, deadline_earlier(deadline, hung), &error))
            continue;
        if (error.kind == ERROR_TIMEOUT && clock_now() < hung)
            break;
        if (error.kind != ERROR_TIMEOUT || !is_queued(batch))
            handle_failure(batch, &error);
    }
    batch->paused = clock_now();
}

wj_batch *wj_batch_new(void)
{
    wj_batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return NULL;
    batch->connection = CONNECTION_CLOSED;
    TAILQ_INIT(&batch->unsent);
    TAILQ_INIT(&batch->sent);
    TAILQ_INIT(&batch->settled);
    return batch;
}

wj_batch *batch_new_background(struct buffer *entries)
{
    wj_batch *batch = wj_batch_new();
    if (batch)
        batch->entries = entries;
    return batch;
}

void wj_batch_free(wj_batch *batch)
{
    if (!batch)
        return;
    connection_close(&batch->connection);
    TAILQ_CONCAT(&batch->settled, &batch->sent, link);
    TAILQ_CONCAT(&batch->settled, &batch->unsent, link);
    for (wj_job *job = TAILQ_FIRST(&batch->settled), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        free_job(job);
    }
    free(batch);
}

wj_job *batch_add(wj_batch *batch, struct request_origin original)
{
    wj_job *job = batch && (original.own || original.recorded) ? calloc(1, sizeof *job) : NULL;
    if (!job)
        return NULL;
    job->batch = batch;
    job->id = ++batch->last_id;
    struct prepared_request *request = &job->request;
    struct error error;
    wj_status status =
        prepare_request(original, job->id, batch->entries, batch->found, request, &error);
    if (status != WJ_OK) {
        settle(job, result_of_failure(status, error.text, NULL));
        return job;
    }
    batch->strict = request->strict;
    batch->patience = request->patience;
    if (request->skips_daemon)
        settle_locally(job, request->why_skips, false);
    else
        enqueue(job);
    return job;
}

/* Returns false at the deadline. */
static bool compile_here(wj_job *job, int64_t deadline)
{
    wj_result *fresh =
        fallback_advance(&job->fallback, buffer_span(&job->request.frame), job->warning, deadline);
    if (!fresh)
        return false;
    fallback_free(job->fallback);
    job->fallback = NULL;
    job->result = job->result ? verify_conclude(job->result, fresh) : fresh;
    return true;
}

wj_result *batch_wait(wj_job *job, int64_t deadline)
{
    if (!job)
        return result_of_no_memory();
    wj_batch *batch = job->batch;
    for (;;) {
        pump(batch, job, deadline);
        bool by_daemon = job->result;
        if (!is_over(batch, job) || (job->local && !compile_here(job, deadline)))
            return NULL;
        wj_result *result =
            job->request.scratch ? scratch_conclude(job->result, &job->request.frame) : job->result;
        job->result = NULL;
        job->request.scratch = false;
        if (result) {
            if (result_answer(result))
                record_verdict(&job->request.recorded, wj_result_status(result) != WJ_OK);
            request_log_end(&job->request.logged, result);
            TAILQ_REMOVE(job->list, job, link);
            free_job(job);
            return result;
        }
        if (by_daemon) /* again, under the caller's own name */
            enqueue(job);
    }
}

wj_job *batch_next(wj_batch *batch, int64_t deadline)
{
    pump(batch, &any_job, deadline);
    return TAILQ_FIRST(&batch->settled);
}

int64_t batch_deadline(int timeout_ms)
{
    return timeout_ms < 0 ? NEVER : clock_now() + timeout_ms * MILLISECOND;
}

wj_job *wj_submit(wj_batch *batch, const wj_request *request)
{
    wj_job *job = batch_add(batch, (struct request_origin){.own = request});
    if (job)
        pump(batch, NULL, clock_now() + SUBMIT_PATIENCE);
    return job;
}

wj_result *wj_wait(wj_job *job, int timeout_ms)
{
    return batch_wait(job, batch_deadline(timeout_ms));
}
