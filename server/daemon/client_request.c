#include "server/daemon/client_request.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "protocol/kernel_names.h"
#include "protocol/link_units.h"
#include "server/cache/counters.h"
#include "server/cache/notices.h"
#include "server/cache/watch.h"
#include "server/daemon/activity.h"
#include "server/daemon/pending_request.h"
#include "server/manifest/base_dirs.h"

#define PATIENCE (30 * SECOND)

struct client_request {
    struct call call;
    struct packet *packet;
    struct request request;
    uint64_t client;
    moment arrived;
    bool after_stop;
    struct pending_request *final; /* the compile; or the link, after its units */

    /* For the reply. */
    enum outcome outcome; /* of the costliest step so far */
    int64_t compile_time;
    struct buffer entry_ids; /* of its results, for a background request */
    struct buffer receipt;   /* a struct sealed_id for each result, if the client verifies */
    char *warning;
    char *miss_reason;     /* of the first step to be compiled, if it is to be described */
    struct entry_id entry; /* of the last step, likewise; or zeros */

    /* For a link with units. The arrays have an item for each input. A unit has the first while it
     * is pending, and then the second, unless it has failed. */
    struct pending_request **units;
    const struct result **results; /* each is in a cached_result, which is retained */
    size_t awaited;
    struct error *error; /* of the first unit to fail */
};

/* The result of a link with units, for as long as it takes to write. */
struct merged_reply {
    struct refcount refcount;
    struct merged_result merged;
    struct cached_result *deciding; /* the link's result, or that of the first unit to fail */
};

/* A result with the asker's own paths in its log and depfile, likewise. */
struct restored_reply {
    struct refcount refcount;
    struct result result;
    struct buffer log;
    struct buffer depfile;
    void *lender;
};

static size_t active;
static bool draining;
static bool bundles_only;

static void destroy(struct call *call)
{
    struct client_request *incoming = (struct client_request *)call;
    pending_free(incoming->final);
    for (size_t i = 0; incoming->units && i < incoming->request.inputs.count; i++) {
        pending_free(incoming->units[i]);
        if (incoming->results[i])
            release(CONTAINER_OF(incoming->results[i], struct cached_result, result));
    }
    release(incoming->packet);
    free(incoming->units);
    free(incoming->results);
    free(incoming->error);
    free(incoming->warning);
    free(incoming->miss_reason);
    buffer_free(&incoming->entry_ids);
    buffer_free(&incoming->receipt);
    assert(incoming->after_stop || active > 0);
    active -= !incoming->after_stop;
    free(incoming);
}

/* ---- Replies. Each frees the request. ---- */

static void fail(struct client_request *incoming, const struct error *error)
{
    call_fail(&incoming->call, error);
    destroy(&incoming->call);
}

static void describe(struct writer *writer, const struct client_request *incoming,
                     const struct result *result)
{
    put_bytes(put_key(writer, "kernels"),
              span_of(kernel_names_find(&incoming->request, result).text));
    put_bytes(put_key(writer, "entry"),
              (struct span){(const char *)&incoming->entry, sizeof incoming->entry});
    put_bytes(put_key(writer, "miss_reason"), span_of(incoming->miss_reason));
}

static void send_reply(struct client_request *incoming, const struct result *result, void *lender)
{
    struct writer writer = {0};
    frame_begin(&writer, "result", incoming->call.id);
    put_word(put_key(&writer, "cache"), outcome_name(incoming->outcome));
    put_int(put_key(&writer, "compile_ns"), incoming->compile_time);
    put_bytes(put_key(&writer, "warning"), span_of(incoming->warning));
    put_bytes(put_key(&writer, "entries"),
              (struct span){incoming->entry_ids.data, incoming->entry_ids.size});
    if (incoming->receipt.size)
        put_bytes(put_key(&writer, "receipt"), xspan(&incoming->receipt));
    if (incoming->request.sharing.describe)
        describe(&writer, incoming, result);
    result_put(&writer, result,
               incoming->request.sharing.background ? OUTPUTS_NONE : incoming->request.outputs);
    call_reply(&incoming->call, &writer, lender);
    destroy(&incoming->call);
}

static void destroy_restored(struct refcount *refcount)
{
    struct restored_reply *restored = (struct restored_reply *)refcount;
    buffer_free(&restored->log);
    buffer_free(&restored->depfile);
    release(restored->lender);
    free(restored);
}

static void reply(struct client_request *incoming, const struct result *result, void *lender)
{
    struct spans bases = incoming->request.base_dirs;
    if (!bases.count || !(span_contains(result->log, BASE_DIR_ROOT) || result->depfile.size)) {
        send_reply(incoming, result, lender);
        return;
    }
    struct restored_reply *restored = NEW(struct restored_reply);
    *restored = (struct restored_reply){{1, destroy_restored}, *result, .lender = retain(lender)};
    if (base_dirs_restore(bases, result->log, &restored->log))
        restored->result.log = xspan(&restored->log);
    if (base_dirs_restore_depfile(bases, result->depfile, &restored->depfile))
        restored->result.depfile = xspan(&restored->depfile);
    send_reply(incoming, &restored->result, restored);
    release(restored);
}

static void destroy_merged(struct refcount *refcount)
{
    struct merged_reply *whole = (struct merged_reply *)refcount;
    merged_result_free(&whole->merged);
    release(whole->deciding);
    free(whole);
}

/* The writer borrows the merged log, and the outputs of the deciding result. */
static void reply_merged(struct client_request *incoming, struct cached_result *deciding)
{
    const struct result *linked = incoming->final ? &deciding->result : NULL;
    struct merged_reply *whole = NEW(struct merged_reply);
    whole->refcount = (struct refcount){1, destroy_merged};
    whole->deciding = retain(deciding);
    if (merged_result_init(&whole->merged, incoming->request.inputs.count, incoming->results,
                           linked))
        reply(incoming, &whole->merged.result, whole);
    else
        fail(incoming, &(struct error){ERROR_SERVICE, "out of memory"});
    release(whole);
}

/* ---- The compile or the link itself. ---- */

static void add_to_reply(struct client_request *incoming, const struct pending_request *pending)
{
    static const int cost[OUTCOME_COUNT] = {
        [OUTCOME_HIT] = 0, [OUTCOME_JOINED] = 1, [OUTCOME_MISS] = 2, [OUTCOME_BYPASS] = 3};
    const struct cached_result *cached = pending->cached;
    if (cost[pending->outcome] > cost[incoming->outcome])
        incoming->outcome = pending->outcome;
    incoming->compile_time += cached->compile_time;
    if (pending->warning && !incoming->warning)
        incoming->warning = xstring(span_of(pending->warning));
    if (incoming->request.sharing.describe) {
        bool compiled = pending->outcome == OUTCOME_MISS || pending->outcome == OUTCOME_BYPASS;
        incoming->entry = cached->id;
        if (compiled && cached->miss_reason && !incoming->miss_reason)
            incoming->miss_reason = xstring(span_of(cached->miss_reason));
    }
    if (incoming->request.sharing.verifies && pending->outcome == OUTCOME_HIT && !bundles_only) {
        struct sealed_id sealed = sealed_id_of(&cached->id, xspan(&cached->bytes));
        buffer_append(&incoming->receipt, &sealed, sizeof sealed);
    }
    if (!incoming->request.sharing.background)
        return;
    if (cached->is_entry)
        buffer_append(&incoming->entry_ids, &cached->id, sizeof cached->id);
    else if (!incoming->warning && cached->result.verdict == VERDICT_OK)
        incoming->warning = xformat("%.*s cannot be stored; 'warmjit explain' says why",
                                    SPAN_ARG(request_title(&incoming->request)));
}

static void on_final_done(struct pending_request *pending)
{
    struct client_request *incoming = pending->owner;
    if (pending->error) {
        fail(incoming, pending->error);
        return;
    }
    add_to_reply(incoming, pending);
    if (incoming->units)
        reply_merged(incoming, pending->cached);
    else
        reply(incoming, &pending->cached->result, pending->cached);
}

static void on_claimed(struct pending_request *pending)
{
    struct client_request *incoming = pending->owner;
    struct writer writer = {0};
    frame_begin(&writer, "claimed", incoming->call.id);
    call_tell(&incoming->call, &writer);
}

static struct pending_request *new_pending(struct client_request *incoming, struct packet *packet,
                                           const struct request *request)
{
    struct pending_request *pending = pending_new(packet, request, incoming->client);
    pending->owner = incoming;
    pending->arrived = incoming->arrived;
    pending->after_stop = incoming->after_stop;
    pending->bundles_only = bundles_only;
    /* A daemon for each rank would overload the remote cache, and a view is never stored there. */
    if (bundles_only || request->view)
        pending->keyed.request.sharing.remote = (struct span){0};
    return pending;
}

static void start_final(struct client_request *incoming, struct pending_request *pending)
{
    assert(!incoming->final && !incoming->awaited);
    incoming->final = pending;
    pending->done = on_final_done;
    pending->claimed = on_claimed;
    pending_start(pending);
}

/* ---- The units of a link. ---- */

/* For a frame of the daemon's own making. Takes the writer. */
static struct pending_request *new_pending_from(struct client_request *incoming,
                                                struct writer *writer, struct error *error)
{
    struct request request;
    struct packet *packet = packet_parse(writer->bytes, error);
    bool sound = packet && request_get(&request, &packet->frame, error);
    struct pending_request *pending = sound ? new_pending(incoming, packet, &request) : NULL;
    release(packet);
    return pending;
}

static void link_units(struct client_request *incoming)
{
    for (size_t i = 0; i < incoming->request.inputs.count; i++) {
        if (incoming->results[i] && incoming->results[i]->verdict != VERDICT_OK) {
            reply_merged(incoming,
                         CONTAINER_OF(incoming->results[i], struct cached_result, result));
            return;
        }
    }
    struct writer writer = {0};
    struct error error;
    struct pending_request *link = NULL;
    if (link_units_put(&writer, &incoming->request, incoming->results, &error))
        link = new_pending_from(incoming, &writer, &error);
    else
        writer_free(&writer);
    if (link)
        start_final(incoming, link);
    else
        fail(incoming, &error);
}

static void note_failure(struct client_request *incoming, const struct error *error)
{
    if (incoming->error)
        return;
    incoming->error = NEW(struct error);
    *incoming->error = *error;
}

static void count_down(struct client_request *incoming)
{
    assert(incoming->awaited > 0);
    if (--incoming->awaited)
        return;
    if (incoming->error)
        fail(incoming, incoming->error);
    else
        link_units(incoming);
}

static void on_unit_done(struct pending_request *unit)
{
    struct client_request *incoming = unit->owner;
    if (unit->error) {
        note_failure(incoming, unit->error);
    } else {
        retain(unit->cached);
        incoming->results[unit->place] = &unit->cached->result;
        add_to_reply(incoming, unit);
    }
    incoming->units[unit->place] = NULL;
    pending_free(unit);
    count_down(incoming);
}

static void start_unit(struct client_request *incoming, size_t place)
{
    struct writer writer = {0};
    struct error error;
    request_put(&writer, 1, incoming->request.inputs.items[place].unit);
    frame_end(&writer, &error); /* it is smaller than the frame that it came in */
    struct pending_request *unit = new_pending_from(incoming, &writer, &error);
    if (!unit) {
        note_failure(incoming, &error);
        return;
    }
    incoming->units[place] = unit;
    incoming->awaited++;
    unit->place = place;
    unit->done = on_unit_done;
    pending_start(unit);
}

static void compile_units(struct client_request *incoming)
{
    size_t count = incoming->request.inputs.count;
    incoming->units = xcalloc(count, sizeof(struct pending_request *));
    incoming->results = xcalloc(count, sizeof(const struct result *));
    incoming->awaited = 1; /* this loop, so that a run of hits cannot end the request under it */
    for (size_t i = 0; i < count; i++)
        if (incoming->request.inputs.items[i].unit)
            start_unit(incoming, i);
    count_down(incoming);
}

/* ---- Arrival. ---- */

void client_request_serve(struct connection *connection, struct packet *packet)
{
    struct client_request *incoming = NEW(struct client_request);
    struct error error;
    incoming->after_stop = draining;
    active += !draining;
    activity_note();
    call_begin(&incoming->call, connection, packet, destroy);
    incoming->packet = retain(packet);
    incoming->client = (uint64_t)connection_pid(connection);
    if (!request_get(&incoming->request, &packet->frame, &error)) {
        counter_increment(COUNTER_REQUESTS);
        counter_increment(COUNTER_ERRORS);
        fail(incoming, &error);
        return;
    }
    /* The client sent this after every change that it has made, so their events are queued. */
    watch_drain();
    notices_read();
    incoming->arrived = moment_next();
    if (request_has_units(&incoming->request))
        compile_units(incoming);
    else
        start_final(incoming, new_pending(incoming, packet, &incoming->request));
}

void client_requests_drain(void)
{
    draining = true;
}

void client_requests_keep_to_bundles(void)
{
    bundles_only = true;
}

size_t client_requests_active(void)
{
    return active;
}

void client_requests_expire(void)
{
    pending_expire(PATIENCE);
}
