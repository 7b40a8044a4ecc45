#include "server/daemon/client_request.h"

#include <stdlib.h>

#include "common/clock.h"
#include "protocol/link_units.h"
#include "server/cache/counters.h"
#include "server/cache/watch.h"
#include "server/daemon/lifecycle.h"
#include "server/daemon/pending_request.h"

#define PATIENCE (30 * SECOND)

struct unit {
    struct ticket ticket;
    struct errand *errand;
    struct cached_result *answer;
};

/* One frame of a client's. */
struct errand {
    struct call call;
    struct packet *packet;
    struct request request;
    struct asking asking;
    struct ticket last;    /* the compile or the link itself */
    struct buffer entries; /* the ids of its answers, for a background request */
    char *warning;

    /* For a link with units. The arrays have an entry for each input. */
    struct unit *units;
    const struct result **results;
    size_t awaited;
    enum outcome outcome; /* of the costliest step so far */
    int64_t compile_time;
    struct error *error;
};

/* A merged result, for as long as it takes to write. */
struct merged {
    struct shared shared;
    struct merged_result assembly;
    struct cached_result *linked;
};

static size_t active;
static bool draining;

static void destroy(struct call *call)
{
    struct errand *errand = (struct errand *)call;
    query_cancel(&errand->last);
    for (size_t i = 0; errand->units && i < errand->request.input_count; i++) {
        query_cancel(&errand->units[i].ticket);
        release(errand->units[i].answer);
    }
    release(errand->packet);
    free(errand->units);
    free(errand->results);
    free(errand->error);
    free(errand->warning);
    buffer_free(&errand->entries);
    active -= !errand->asking.late;
    free(errand);
}

static void fail(struct errand *errand, const struct error *error)
{
    call_fail(&errand->call, error);
    destroy(&errand->call);
}

static void reply(struct errand *errand, const struct result *result, void *lender)
{
    struct writer writer = {0};
    frame_begin(&writer, "result", errand->call.id, 4 + RESULT_FIELDS);
    put_word(put_key(&writer, "cache"), outcome_name(errand->outcome));
    put_int(put_key(&writer, "compile_ns"), errand->compile_time);
    put_bytes(put_key(&writer, "warning"), span_of(errand->warning));
    put_bytes(put_key(&writer, "entries"),
              (struct span){errand->entries.data, errand->entries.size});
    result_put(&writer, result,
               errand->request.sharing.background ? OUTPUTS_NONE : errand->request.outputs);
    call_reply(&errand->call, &writer, lender);
    destroy(&errand->call);
}

static void destroy_merged(struct shared *shared)
{
    struct merged *merged = (struct merged *)shared;
    merged_result_free(&merged->assembly);
    release(merged->linked);
    free(merged);
}

/* Only logs and outputs are lent to the writer, and a unit that failed has no outputs. */
static void reply_merged(struct errand *errand, struct cached_result *linked)
{
    struct merged *merged = NEW(struct merged);
    merged->shared = (struct shared){1, destroy_merged};
    merged->linked = retain(linked);
    if (merged_result_init(&merged->assembly, errand->request.input_count, errand->results,
                           linked ? &linked->result : NULL))
        reply(errand, &merged->assembly.result, merged);
    else
        fail(errand, &(struct error){ERROR_SERVICE, "out of memory"});
    release(merged);
}

static void account(struct errand *errand, const struct conclusion *conclusion)
{
    static const int cost[OUTCOME_COUNT] = {
        [OUTCOME_HIT] = 0, [OUTCOME_JOINED] = 1, [OUTCOME_MISS] = 2, [OUTCOME_BYPASS] = 3};
    const struct cached_result *answer = conclusion->answer;
    if (cost[conclusion->outcome] > cost[errand->outcome])
        errand->outcome = conclusion->outcome;
    errand->compile_time += answer->compile_time;
    if (errand->request.sharing.background && answer->in_cache)
        buffer_append(&errand->entries, &answer->id, sizeof answer->id);
    if (conclusion->warning && !errand->warning)
        errand->warning = xstring(span_of(conclusion->warning));
    if (errand->request.sharing.background && !answer->in_cache && !errand->warning &&
        answer->result.verdict == VERDICT_OK)
        errand->warning = xformat("%.*s cannot be stored; 'warmjit explain' says why",
                                  SPAN_ARG(request_title(&errand->request)));
}

static void on_last_done(struct ticket *ticket, const struct conclusion *conclusion)
{
    struct errand *errand = CONTAINER_OF(ticket, struct errand, last);
    struct cached_result *answer = conclusion->answer;
    if (!answer) {
        fail(errand, conclusion->error);
        return;
    }
    account(errand, conclusion);
    if (errand->units)
        reply_merged(errand, answer);
    else
        reply(errand, &answer->result, answer);
}

/* Starts a query for a frame of the daemon's own making, and takes the writer. */
static bool begin_written(const struct errand *errand, struct ticket *ticket, struct writer *writer,
                          struct error *error)
{
    struct request request;
    struct packet *packet = packet_parse(writer->bytes, error);
    bool sound = packet && request_get(&request, &packet->frame, error);
    if (sound)
        query_begin(ticket, packet, &request, &errand->asking);
    release(packet);
    return sound;
}

static void link_units(struct errand *errand)
{
    for (size_t i = 0; i < errand->request.input_count; i++) {
        if (errand->results[i] && errand->results[i]->verdict != VERDICT_OK) {
            reply_merged(errand, NULL);
            return;
        }
    }
    struct writer writer = {0};
    struct error error;
    if (!link_units_put(&writer, &errand->request, errand->results, &error)) {
        writer_free(&writer);
        fail(errand, &error);
    } else if (!begin_written(errand, &errand->last, &writer, &error)) {
        fail(errand, &error);
    }
}

static void count_down(struct errand *errand)
{
    if (--errand->awaited)
        return;
    if (errand->error)
        fail(errand, errand->error);
    else
        link_units(errand);
}

static void on_unit_done(struct ticket *ticket, const struct conclusion *conclusion)
{
    struct cached_result *answer = conclusion->answer;
    struct unit *unit = (struct unit *)ticket;
    struct errand *errand = unit->errand;
    if (answer) {
        unit->answer = retain(answer);
        errand->results[unit - errand->units] = &answer->result;
        account(errand, conclusion);
    } else if (!errand->error) {
        errand->error = NEW(struct error);
        *errand->error = *conclusion->error;
    }
    count_down(errand);
}

static void compile_units(struct errand *errand)
{
    size_t count = errand->request.input_count;
    errand->units = xcalloc(count, sizeof *errand->units);
    errand->results = xcalloc(count, sizeof(const struct result *));
    errand->awaited = 1; /* this loop, so that a run of hits cannot end the errand under it */
    for (size_t i = 0; i < count; i++) {
        if (!errand->request.inputs[i].unit)
            continue;
        struct unit *unit = &errand->units[i];
        struct writer writer = {0};
        struct error error;
        *unit = (struct unit){.ticket.done = on_unit_done, .errand = errand};
        errand->awaited++;
        request_put(&writer, 1, errand->request.inputs[i].unit);
        frame_end(&writer, &error); /* it is smaller than the frame that it came in */
        if (!begin_written(errand, &unit->ticket, &writer, &error))
            on_unit_done(&unit->ticket, &(struct conclusion){.error = &error});
    }
    count_down(errand);
}

void serve_request(struct connection *connection, struct packet *packet)
{
    struct errand *errand = NEW(struct errand);
    struct error error;
    errand->asking.late = draining;
    active += !draining;
    lifecycle_note_request();
    call_begin(&errand->call, connection, packet, destroy);
    errand->packet = retain(packet);
    errand->asking.client = (uint64_t)connection_pid(connection);
    errand->last.done = on_last_done;
    if (!request_get(&errand->request, &packet->frame, &error)) {
        counter_add(COUNTER_REQUESTS, 1);
        counter_add(COUNTER_ERRORS, 1);
        fail(errand, &error);
        return;
    }
    /* The client sent this after every change that it has made, so their events are queued
     * by now. */
    watch_drain();
    errand->asking.arrived = moment_next();
    if (request_has_units(&errand->request))
        compile_units(errand);
    else
        query_begin(&errand->last, packet, &errand->request, &errand->asking);
}

void serve_drain(void)
{
    draining = true;
}

size_t serve_active(void)
{
    return active;
}

void serve_expire(void)
{
    queries_expire(clock_now() - PATIENCE);
}
