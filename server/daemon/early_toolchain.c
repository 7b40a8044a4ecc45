#include "server/daemon/early_toolchain.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/cache/watch.h"
#include "server/daemon/lifecycle.h"
#include "server/toolchain/toolchain.h"

struct prepare_call {
    struct call call;
    struct toolchain *toolchain;
    moment arrived;
    struct waiter parked;
};

static void destroy(struct call *call)
{
    struct prepare_call *asked = CONTAINER_OF(call, struct prepare_call, call);
    waiter_cancel(&asked->parked);
    release(asked->toolchain);
    free(asked);
}

/* Replies once the toolchain is identified. Until then parks the call, to come here again. */
static void identify(struct waiter *parked)
{
    struct prepare_call *asked = CONTAINER_OF(parked, struct prepare_call, parked);
    struct error error = {ERROR_HANDBACK, "the daemon is stopping"};
    enum progress progress = PROGRESS_FAILED;
    if (!lifecycle_is_stopping())
        progress = toolchain_identify(asked->toolchain, asked->arrived, parked, &error);
    if (progress == PROGRESS_PARKED)
        return;
    if (progress == PROGRESS_DONE) {
        struct writer reply = {0};
        frame_begin(&reply, "reply", asked->call.id);
        call_reply(&asked->call, &reply, NULL);
    } else {
        call_fail(&asked->call, &error);
    }
    destroy(&asked->call);
}

static bool read_toolchain(struct frame *frame, struct toolchain_spec *spec, struct error *error)
{
    if (!toolchain_spec_get(spec, frame, error))
        return false;
    if (!spec->compiler->runner->searches_for_library || !spec->library.size)
        return error_set(error, ERROR_INVALID, "\"prepare\" needs a compiler that is a `library`");
    return true;
}

void early_toolchain_serve(struct connection *connection, struct packet *packet)
{
    struct prepare_call *asked = NEW(struct prepare_call);
    struct request request = {0};
    struct error error;
    call_begin(&asked->call, connection, packet, destroy);
    if (!read_toolchain(&packet->frame, &request.toolchain, &error)) {
        call_fail(&asked->call, &error);
        destroy(&asked->call);
        return;
    }
    asked->toolchain = toolchain_get(&request);
    asked->parked.wake = identify;
    watch_drain();
    asked->arrived = moment_next();
    identify(&asked->parked);
}
