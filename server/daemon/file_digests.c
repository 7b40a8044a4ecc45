#include "server/daemon/file_digests.h"

#include <limits.h>
#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/cache/path_table.h"
#include "server/cache/watch.h"
#include "server/daemon/activity.h"

enum { PATH_COUNT_LIMIT = 1024 };

struct digests_call {
    struct call call;
    struct packet *packet; /* holds the text of `paths` */
    struct spans paths;
    moment arrived;
    struct waiter parked;
};

static void destroy(struct call *call)
{
    struct digests_call *asked = CONTAINER_OF(call, struct digests_call, call);
    waiter_cancel(&asked->parked);
    release(asked->packet);
    free(asked);
}

/* Replies if the path table knows every path. Otherwise parks the call, to come here again. */
static void try_to_reply(struct waiter *parked)
{
    struct digests_call *asked = CONTAINER_OF(parked, struct digests_call, parked);
    struct path_query query = {0};
    struct writer reply = {0};
    frame_begin(&reply, "reply", asked->call.id);
    put_array(put_key(&reply, "digests"), asked->paths.count);
    for (size_t i = 0; i < asked->paths.count; i++) {
        struct span path = asked->paths.items[i];
        moment until = ALWAYS;
        const struct path_state *state = path_table_get(path, true, asked->arrived, &until);
        if (!state)
            path_query_add(&query, path, true);
        else if (state->kind == PATH_FILE)
            put_bytes(&reply, digest_span(&state->digest));
        else
            put_nil(&reply);
    }
    if (path_query_send(&query, parked)) {
        writer_free(&reply);
        return;
    }
    call_reply(&asked->call, &reply, NULL);
    destroy(&asked->call);
}

static bool read_paths(struct frame *frame, struct spans *paths)
{
    if (!get_list(&frame->document, get_field(frame->body, "paths"), paths) ||
        paths->count > PATH_COUNT_LIMIT)
        return false;
    for (size_t i = 0; i < paths->count; i++) {
        struct span path = paths->items[i];
        if (!span_starts(path, span_of("/")) || path.size >= PATH_MAX ||
            memchr(path.data, '\0', path.size))
            return false;
    }
    return true;
}

void file_digests_serve(struct connection *connection, struct packet *packet)
{
    static const struct error malformed = {ERROR_INVALID,
                                           "`paths` must be a list of at most 1024 absolute paths"};
    struct digests_call *asked = NEW(struct digests_call);
    activity_note();
    call_begin(&asked->call, connection, packet, destroy);
    asked->packet = retain(packet);
    asked->parked.wake = try_to_reply;
    if (!read_paths(&packet->frame, &asked->paths)) {
        call_fail(&asked->call, &malformed);
        destroy(&asked->call);
        return;
    }
    /* As for a compile, the client's own changes to files must be seen first. */
    watch_drain();
    asked->arrived = moment_next();
    try_to_reply(&asked->parked);
}
