#include "server/daemon/client_request.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "protocol/link_units.h"
#include "server/cache/counters.h"
#include "server/cache/watch.h"
#include "server/daemon/activity.h"
#include "server/daemon/pending_request.h"

#define PATIENCE (30 * SECOND)

struct client_request {
    struct call call;
    struct packet *packet;
    struct request request;
    uint64_t client;
    moment arrived;
    bool late;
    struct pending_request *last; /* the compile or the link itself */

    /* For the reply. */
    enum outcome outcome; /* of the costliest step so far */
    int64_t compile_time;
    struct buffer entry_ids; /* of its results, for a background request */
    char *warning;

    /* For a link with units. The arrays have an item for each input. A unit has the first while it
     * is pending, and then the second, unless it has failed. */
    struct pending_request **units;
    const struct result **results; /* each is in a cached_result, which is retained */
    size_t awaited;
    struct error *error; /* of the first unit to fail */
};

/* The result of a link with units, for as long as it takes to write. */
struct merged_reply {
    struct shared shared;
    struct merged_result merged;
    struct cached_result *deciding; /* the link's result, or that of the first unit to fail */
};

static size_t active;
static bool draining;

static void destroy(struct call *call)
{
    struct client_request *served = (struct client_request *)call;
    pending_free(served->last);
    for (size_t i = 0; served->units && i < served->request.inputs.count; i++) {
        pending_free(served->units[i]);
        if (served->results[i])
            release(CONTAINER_OF(served->results[i], struct cached_result, result));
    }
    release(served->packet);
    free(served->units);
    free(served->results);
    free(served->error);
    free(served->warning);
    buffer_free(&served->entry_ids);
    assert(served->late || active > 0);
    active -= !served->late;
    free(served);
}

/* ---- Replies. Each frees the request. ---- */

static void fail(struct client_request *served, const struct error *error)
{
    call_fail(&served->call, error);
    destroy(&served->call);
}

static void reply(struct client_request *served, const struct result *result, void *lender)
{
    struct writer writer = {0};
    frame_begin(&writer, "result", served->call.id);
    put_word(put_key(&writer, "cache"), outcome_name(served->outcome));
    put_int(put_key(&writer, "compile_ns"), served->compile_time);
    put_bytes(put_key(&writer, "warning"), span_of(served->warning));
    put_bytes(put_key(&writer, "entries"),
              (struct span){served->entry_ids.data, served->entry_ids.size});
    result_put(&writer, result,
               served->request.sharing.background ? OUTPUTS_NONE : served->request.outputs);
    call_reply(&served->call, &writer, lender);
    destroy(&served->call);
}

static void destroy_merged(struct shared *shared)
{
    struct merged_reply *whole = (struct merged_reply *)shared;
    merged_result_free(&whole->merged);
    release(whole->deciding);
    free(whole);
}

/* The writer borrows the merged log, and the outputs of the deciding result. */
static void reply_merged(struct client_request *served, struct cached_result *deciding)
{
    const struct result *linked = served->last ? &deciding->result : NULL;
    struct merged_reply *whole = NEW(struct merged_reply);
    whole->shared = (struct shared){1, destroy_merged};
    whole->deciding = retain(deciding);
    if (merged_result_init(&whole->merged, served->request.inputs.count, served->results, linked))
        reply(served, &whole->merged.result, whole);
    else
        fail(served, &(struct error){ERROR_SERVICE, "out of memory"});
    release(whole);
}

/* ---- The compile or the link itself. ---- */

static void add_to_reply(struct client_request *served, const struct pending_request *pending)
{
    static const int cost[OUTCOME_COUNT] = {
        [OUTCOME_HIT] = 0, [OUTCOME_JOINED] = 1, [OUTCOME_MISS] = 2, [OUTCOME_BYPASS] = 3};
    const struct cached_result *cached = pending->cached;
    if (cost[pending->outcome] > cost[served->outcome])
        served->outcome = pending->outcome;
    served->compile_time += cached->compile_time;
    if (pending->warning && !served->warning)
        served->warning = xstring(span_of(pending->warning));
    if (!served->request.sharing.background)
        return;
    if (cached->is_entry)
        buffer_append(&served->entry_ids, &cached->id, sizeof cached->id);
    else if (!served->warning && cached->result.verdict == VERDICT_OK)
        served->warning = xformat("%.*s cannot be stored; 'warmjit explain' says why",
                                  SPAN_ARG(request_title(&served->request)));
}

static void on_last_done(struct pending_request *pending)
{
    struct client_request *served = pending->owner;
    if (pending->error) {
        fail(served, pending->error);
        return;
    }
    add_to_reply(served, pending);
    if (served->units)
        reply_merged(served, pending->cached);
    else
        reply(served, &pending->cached->result, pending->cached);
}

static struct pending_request *new_pending(struct client_request *served, struct packet *packet,
                                           const struct request *request)
{
    struct pending_request *pending = pending_new(packet, request, served->client);
    pending->owner = served;
    pending->arrived = served->arrived;
    pending->late = served->late;
    return pending;
}

static void start_last(struct client_request *served, struct pending_request *pending)
{
    assert(!served->last && !served->awaited);
    served->last = pending;
    pending->done = on_last_done;
    pending_start(pending);
}

/* ---- The units of a link. ---- */

/* For a frame of the daemon's own making. Takes the writer. */
static struct pending_request *new_pending_from(struct client_request *served,
                                                struct writer *writer, struct error *error)
{
    struct request request;
    struct packet *packet = packet_parse(writer->bytes, error);
    bool sound = packet && request_get(&request, &packet->frame, error);
    struct pending_request *pending = sound ? new_pending(served, packet, &request) : NULL;
    release(packet);
    return pending;
}

static void link_units(struct client_request *served)
{
    for (size_t i = 0; i < served->request.inputs.count; i++) {
        if (served->results[i] && served->results[i]->verdict != VERDICT_OK) {
            reply_merged(served, CONTAINER_OF(served->results[i], struct cached_result, result));
            return;
        }
    }
    struct writer writer = {0};
    struct error error;
    struct pending_request *link = NULL;
    if (link_units_put(&writer, &served->request, served->results, &error))
        link = new_pending_from(served, &writer, &error);
    else
        writer_free(&writer);
    if (link)
        start_last(served, link);
    else
        fail(served, &error);
}

static void note_failure(struct client_request *served, const struct error *error)
{
    if (served->error)
        return;
    served->error = NEW(struct error);
    *served->error = *error;
}

static void count_down(struct client_request *served)
{
    assert(served->awaited > 0);
    if (--served->awaited)
        return;
    if (served->error)
        fail(served, served->error);
    else
        link_units(served);
}

static void on_unit_done(struct pending_request *unit)
{
    struct client_request *served = unit->owner;
    if (unit->error) {
        note_failure(served, unit->error);
    } else {
        retain(unit->cached);
        served->results[unit->place] = &unit->cached->result;
        add_to_reply(served, unit);
    }
    served->units[unit->place] = NULL;
    pending_free(unit);
    count_down(served);
}

static void start_unit(struct client_request *served, size_t place)
{
    struct writer writer = {0};
    struct error error;
    request_put(&writer, 1, served->request.inputs.items[place].unit);
    frame_end(&writer, &error); /* it is smaller than the frame that it came in */
    struct pending_request *unit = new_pending_from(served, &writer, &error);
    if (!unit) {
        note_failure(served, &error);
        return;
    }
    served->units[place] = unit;
    served->awaited++;
    unit->place = place;
    unit->done = on_unit_done;
    pending_start(unit);
}

static void compile_units(struct client_request *served)
{
    size_t count = served->request.inputs.count;
    served->units = xcalloc(count, sizeof(struct pending_request *));
    served->results = xcalloc(count, sizeof(const struct result *));
    served->awaited = 1; /* this loop, so that a run of hits cannot end the request under it */
    for (size_t i = 0; i < count; i++)
        if (served->request.inputs.items[i].unit)
            start_unit(served, i);
    count_down(served);
}

/* ---- Arrival. ---- */

void client_request_serve(struct connection *connection, struct packet *packet)
{
    struct client_request *served = NEW(struct client_request);
    struct error error;
    served->late = draining;
    active += !draining;
    activity_note();
    call_begin(&served->call, connection, packet, destroy);
    served->packet = retain(packet);
    served->client = (uint64_t)connection_pid(connection);
    if (!request_get(&served->request, &packet->frame, &error)) {
        counter_add(COUNTER_REQUESTS, 1);
        counter_add(COUNTER_ERRORS, 1);
        fail(served, &error);
        return;
    }
    /* The client sent this after every change that it has made, so their events are queued. */
    watch_drain();
    served->arrived = moment_next();
    if (request_has_units(&served->request))
        compile_units(served);
    else
        start_last(served, new_pending(served, packet, &served->request));
}

void client_requests_drain(void)
{
    draining = true;
}

size_t client_requests_active(void)
{
    return active;
}

void client_requests_expire(void)
{
    pending_expire(clock_now() - PATIENCE);
}
