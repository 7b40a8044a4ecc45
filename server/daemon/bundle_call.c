#include "server/daemon/bundle_call.h"

#include <stdlib.h>

#include "server/cache/index.h"
#include "server/daemon/activity.h"

void bundle_call_begin(struct bundle_call *call, struct connection *connection,
                       const struct packet *packet)
{
    call_begin(&call->call, connection, packet, NULL);
    call->path = xstring(get_bytes(get_field(packet->frame.body, "path")));
    if (call->path[0] != '/') {
        error_set(&call->error, ERROR_INVALID, "bad request: \"path\" is not an absolute path");
        call->failed = true;
    }
    const struct sharing sharing = {
        .trusted_keys = get_bytes(get_field(packet->frame.body, "trusted_keys")),
        .signing_key = get_bytes(get_field(packet->frame.body, "signing_key"))};
    if (sharing_check_keys(&sharing, &call->error))
        call->keys = keyring_of(&sharing);
    else
        call->failed = true;
    activity_begin();
    index_save_uses();
}

bool bundle_call_is_wanted(struct bundle_call *call)
{
    if (!call->call.connection)
        call->failed = true;
    return !call->failed;
}

void bundle_call_end(struct bundle_call *call, struct writer *reply)
{
    if (call->failed)
        call_fail(&call->call, &call->error);
    call_reply(&call->call, reply, NULL); /* after a failure, this only frees the reply */
    keyring_free(&call->keys);
    free(call->path);
    activity_end();
}
