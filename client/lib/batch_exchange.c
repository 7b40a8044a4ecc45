#include "client/lib/batch_exchange.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "client/lib/first_touch.h"
#include "client/lib/result.h"
#include "common/clock.h"

/* Lost connections in a row that start an outage. Batch systems kill daemons routinely, but not
 * this often. */
enum { LOST_CONNECTION_LIMIT = 4 };

/* After the daemon has failed, later jobs do not wait for the daemon again for this long. */
#define OUTAGE_DURATION (30 * SECOND)

/* ---- Failures. ---- */

/* Returns every sent job to the unsent list, keeping the jobs' order. */
static void rewind_jobs(wj_batch *batch)
{
    wj_job *job;
    TAILQ_CONCAT(&batch->sent, &batch->unsent, link);
    TAILQ_CONCAT(&batch->unsent, &batch->sent, link);
    TAILQ_FOREACH (job, &batch->unsent, link)
        job->list = &batch->unsent;
    batch->bytes_sent = 0;
}

/* Closes the connection, so that the unanswered jobs go out again on the next connection. */
static void drop_connection(wj_batch *batch)
{
    connection_close(&batch->connection);
    rewind_jobs(batch);
    batch->last_heard = clock_now();
}

static void settle_for_outage(wj_job *job)
{
    const struct error *error = &job->batch->outage.error;
    if (job->batch->strict)
        batch_job_settle(job, result_of_error(error, NULL));
    else
        batch_job_settle_locally(job, error->text, WJ_ERROR_SERVICE);
}

/* Switches to a bundles-only daemon if that could help. Otherwise settles every unanswered job. */
static void give_up_on_daemon(wj_batch *batch)
{
    drop_connection(batch);
    batch->lost_connections = 0;
    const wj_job *first = TAILQ_FIRST(&batch->unsent);
    if (first && first->request.has_bundles && !batch->outage.bundles_failed &&
        connection_open_for_bundles(&batch->connection))
        return;
    for (wj_job *job; (job = TAILQ_FIRST(&batch->unsent));)
        settle_for_outage(job);
}

/* Reacts to a failure of the whole connection, by reconnecting or by starting an outage. */
static void handle_failure(wj_batch *batch, struct error *error)
{
    if (batch->connection.for_bundles) {
        batch->outage.bundles_failed = true;
        give_up_on_daemon(batch);
        return;
    }
    if (daemon_is_gone(error)) {
        if (++batch->lost_connections < LOST_CONNECTION_LIMIT) {
            drop_connection(batch);
            return;
        }
        error_set(error, ERROR_SERVICE, "the daemon keeps going away: %s", error->text);
    } else if (error->kind == ERROR_TIMEOUT) {
        connect_report_hung(batch->patience, error);
    }
    batch->outage.until = clock_now() + OUTAGE_DURATION;
    batch->outage.cache_choice = connection_cache_choice();
    batch->outage.error = *error;
    batch->outage.bundles_failed = false;
    give_up_on_daemon(batch);
}

/* ---- Replies. ---- */

/* A process's first large result keeps the channel's buffer, because a copy would fault in as many
 * pages again. Later results are copied, into memory that earlier results have freed. */
static wj_result *make_result(struct channel *channel, const struct result *result,
                              enum outcome outcome, int64_t compile_time, const char *warning)
{
    bool is_last_frame = channel->taken == channel->in.size;
    if (first_touch_has_ended() || !is_last_frame || channel->in.size < FIRST_TOUCH_SIZE ||
        result->files.count)
        return result_of_answer(result, outcome, compile_time, warning);
    first_touch_end();
    wj_result *made = result_taking_frame(result, outcome, compile_time, warning, &channel->in);
    channel->taken = channel->in.size;
    return made;
}

/* Settles `job` from a "result" or "error" frame. */
static void handle_reply(wj_job *job, struct frame *frame)
{
    struct error error;
    struct result result;
    if (frame_is_error(frame, &error) ||
        !result_get(&result, &frame->document, frame->body, &error)) {
        if (error.kind == ERROR_INVALID)
            batch_job_settle(job, result_of_error(&error, NULL));
        else if (job->batch->connection.for_bundles)
            settle_for_outage(job);
        else
            batch_job_settle_locally(job, error.text, WJ_ERROR_USAGE);
        return;
    }
    if (job->batch->entries) {
        struct span ids = get_bytes(get_field(frame->body, "entries"));
        buffer_append(job->batch->entries, ids.data, ids.size);
    }
    struct span warning = get_bytes(get_field(frame->body, "warning"));
    char *general_warning = job->batch->general_warning;
    const char *warning_text = general_warning;
    if (warning.size) {
        error_set(&error, ERROR_SERVICE, "%.*s", SPAN_ARG(warning)); /* to make a C string */
        warning_text = error.text;
    }
    enum outcome outcome = outcome_parse(get_bytes(get_field(frame->body, "cache")));
    int64_t compile_time = get_int(get_field(frame->body, "compile_ns"));
    struct channel *channel = &job->batch->connection.channel;
    batch_job_settle(job, make_result(channel, &result, outcome, compile_time, warning_text));
    if (warning_text == general_warning) {
        free(general_warning);
        job->batch->general_warning = NULL;
    }
}

/* Fails if the frame is the daemon's refusal of the whole connection. */
static bool handle_frame(wj_batch *batch, struct frame *frame, struct error *error)
{
    if (frame->id == 0) { /* a greeting, a heartbeat, a warning or a refusal */
        struct span warning = get_bytes(get_field(frame->body, "warning"));
        if (warning.size && !batch->general_warning)
            batch->general_warning = strndup(warning.data, warning.size);
        return !frame_is_error(frame, error);
    }
    wj_job *job;
    TAILQ_FOREACH (job, &batch->sent, link)
        if (job->id == frame->id)
            break;
    if (!job)
        return true;
    if (span_is(frame->type, "result") || span_is(frame->type, "error")) {
        handle_reply(job, frame);
        first_touch_end();
        batch->lost_connections = 0;
    } else if (span_is(frame->type, "claimed")) {
        batch_job_settle(job, result_of_claim());
    }
    return true;
}

static void touch_room_for_first_result(struct channel *channel)
{
    int waiting = 0;
    if (!first_touch_has_ended() && ioctl(channel->fd, FIONREAD, &waiting) == 0)
        first_touch(channel_make_room(channel), (size_t)MIN(waiting, CHANNEL_PULL_SIZE));
}

static bool receive_frames(wj_batch *batch, struct error *error)
{
    struct channel *channel = &batch->connection.channel;
    struct frame frame;
    touch_room_for_first_result(channel);
    if (!channel_pull(channel, error))
        return false;
    batch->last_heard = clock_now();
    while (channel_take(channel, &frame, error)) {
        if (!frame.body)
            return true;
        bool ok = handle_frame(batch, &frame, error);
        document_free(&frame.document);
        if (!ok)
            return false;
    }
    return false;
}

/* ---- The loop. ---- */

/* Sends as much as the socket takes without waiting. A failure to send is left for receive_frames()
 * to find, since the daemon may have sent a reason before hanging up. */
static void send_unsent(wj_batch *batch)
{
    struct error ignored;
    for (wj_job *job; (job = TAILQ_FIRST(&batch->unsent));) {
        struct span rest = span_from(buffer_span(&job->request.frame), batch->bytes_sent);
        channel_push(&batch->connection.channel, &rest, &ignored);
        batch->bytes_sent = job->request.frame.size - rest.size;
        if (rest.size)
            return;
        batch->bytes_sent = 0;
        batch_job_move(job, &batch->sent);
    }
}

static bool is_reached(const wj_batch *batch, enum exchange_goal goal, const wj_job *job)
{
    if (goal == UNTIL_JOB_SETTLED)
        return job->list == &batch->settled;
    if (goal == UNTIL_ANY_SETTLED)
        return !TAILQ_EMPTY(&batch->settled);
    return TAILQ_EMPTY(&batch->unsent);
}

/* Connects if necessary and sends. Then, unless the goal is reached, waits once for the socket and
 * handles any replies. */
static bool exchange_once(wj_batch *batch, enum exchange_goal goal, const wj_job *job,
                          int64_t deadline, struct error *error)
{
    struct channel *channel = &batch->connection.channel;
    if (channel->fd < 0 && !connection_open(&batch->connection, deadline, batch->patience, error))
        return false;
    send_unsent(batch);
    if (!connection_check_namespace(&batch->connection, error))
        return false;
    if (is_reached(batch, goal, job))
        return true;
    int wanted = POLLIN;
    if (!TAILQ_EMPTY(&batch->unsent))
        wanted |= POLLOUT;
    int events = channel_wait(channel, wanted, deadline, error);
    if (!events)
        return false;
    if (events != POLLOUT)
        return receive_frames(batch, error);
    batch->last_heard = clock_now(); /* there is room to send, so the daemon has been reading */
    return true;
}

/* Returns whether a silent daemon is alive, but has yet to accept this connection. If so, updates
 * `last_heard`. If not, marks the daemon as hung. */
static bool is_waiting_for_accept(wj_batch *batch)
{
    struct places places;
    struct error ignored;
    if (batch->connection.for_bundles || !places_find(&places, &ignored))
        return false;
    return connect_keep_waiting(places.socket, batch->patience, &batch->last_heard);
}

/* Catches up with whatever happened to the connection while the caller was outside the library. */
static void resume(wj_batch *batch)
{
    if (batch->connection.for_bundles && clock_now() >= batch->outage.until &&
        TAILQ_EMPTY(&batch->sent))
        connection_close(&batch->connection); /* the real daemon may be back */
    connection_claim(&batch->connection);
    if (connection_check(&batch->connection))
        return;
    /* With no connection, the daemon could not have answered meanwhile. So the time that the caller
     * spent elsewhere does not count as silence. */
    batch->last_heard += clock_now() - batch->paused_at;
    rewind_jobs(batch);
    if (!batch->strict && clock_now() < batch->outage.until &&
        batch->outage.cache_choice == connection_cache_choice())
        give_up_on_daemon(batch);
}

void batch_exchange(wj_batch *batch, enum exchange_goal goal, const wj_job *job, int64_t deadline)
{
    if (is_reached(batch, goal, job))
        return;
    resume(batch);
    while (!is_reached(batch, goal, job)) {
        struct error error;
        int64_t hung_at = batch->last_heard + batch->patience;
        if (exchange_once(batch, goal, job, deadline_earlier(deadline, hung_at), &error))
            continue;
        if (error.kind == ERROR_TIMEOUT) {
            if (clock_now() < hung_at)
                break; /* only the caller's deadline has passed */
            if (is_waiting_for_accept(batch))
                continue;
        }
        handle_failure(batch, &error);
    }
    batch->paused_at = clock_now();
}
