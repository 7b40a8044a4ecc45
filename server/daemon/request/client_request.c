#include "server/daemon/request/client_request.h"

#include <assert.h>
#include <stdlib.h>

#include "common/clock.h"
#include "server/cache/notices.h"
#include "server/cache/watch.h"
#include "server/daemon/activity.h"
#include "server/daemon/request/accounting.h"
#include "server/daemon/request/pending_link.h"

struct client_request {
    struct call call;
    struct packet *packet; /* holds the text of `request` */
    struct request request;
    bool is_active; /* the request counts in client_requests_active() */
    struct reply reply;
    /* A link with units has the second of these, and any other request has the first. */
    struct pending_request *pending;
    struct pending_link *link;
};

static size_t active_count;
static bool is_draining;
static bool keeps_to_bundles;

static void destroy(struct call *call)
{
    struct client_request *incoming = (struct client_request *)call;
    pending_free(incoming->pending);
    pending_link_free(incoming->link);
    reply_free(&incoming->reply);
    release(incoming->packet);
    if (incoming->is_active) {
        assert(active_count > 0);
        active_count--;
    }
    free(incoming);
}

static void on_request_done(void *owner, const struct pending_answer *answer)
{
    struct client_request *incoming = owner;
    if (answer->error) {
        call_fail(&incoming->call, answer->error);
    } else {
        reply_add_step(&incoming->reply, answer);
        reply_send(&incoming->reply, &incoming->call, &answer->cached->result, answer->cached);
    }
    destroy(&incoming->call);
}

static void on_link_done(void *owner, const struct result *merged, const struct error *error)
{
    struct client_request *incoming = owner;
    if (error)
        call_fail(&incoming->call, error);
    else
        reply_send(&incoming->reply, &incoming->call, merged, incoming->link);
    destroy(&incoming->call);
}

static void ask_caller(void *owner)
{
    struct client_request *incoming = owner;
    struct writer writer = {0};
    frame_begin(&writer, "claimed", incoming->call.id);
    call_tell(&incoming->call, &writer);
}

static void start(struct client_request *incoming, const struct arrival *arrival)
{
    static const struct pending_callbacks callbacks = {on_request_done, ask_caller};
    incoming->reply.request = &incoming->request;
    incoming->reply.arrived = clock_now();
    incoming->reply.can_condemn = !arrival->bundles_only;
    if (request_has_units(&incoming->request)) {
        incoming->link = pending_link_new(&incoming->reply, arrival, on_link_done, incoming);
        pending_link_start(incoming->link);
    } else {
        incoming->pending =
            pending_new(incoming->packet, &incoming->request, arrival, &callbacks, incoming);
        pending_start(incoming->pending);
    }
}

void client_request_serve(struct connection *connection, struct packet *packet)
{
    struct client_request *incoming = NEW(struct client_request);
    struct error error;
    incoming->is_active = !is_draining;
    if (incoming->is_active)
        active_count++;
    activity_note();
    call_begin(&incoming->call, connection, packet, destroy);
    incoming->packet = retain(packet);
    if (!request_get(&incoming->request, &packet->frame, &error)) {
        account_for_bad_frame();
        call_fail(&incoming->call, &error);
        destroy(&incoming->call);
        return;
    }
    /* "Never stale" rests on this order. The client sent the request after each of its own changes
     * to files, so inotify has queued their events. Only a check of a file that begins after the
     * moment of arrival, or a watch that has been quiet since, may serve the request. */
    watch_drain();
    notices_read();
    start(incoming, &(struct arrival){.client = (uint64_t)connection_pid(connection),
                                      .time = moment_next(),
                                      .after_stop = is_draining,
                                      .bundles_only = keeps_to_bundles});
}

void client_requests_drain(void)
{
    is_draining = true;
}

void client_requests_keep_to_bundles(void)
{
    keeps_to_bundles = true;
}

size_t client_requests_active(void)
{
    return active_count;
}
