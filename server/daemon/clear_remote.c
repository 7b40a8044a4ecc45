#include "server/daemon/clear_remote.h"

#include <stdlib.h>

#include "server/base/task.h"
#include "server/daemon/activity.h"
#include "server/share/remote.h"

/* Clearing opens its own connection to the server, so that lookups do not queue behind it. */
struct clearing {
    struct task task;
    struct call call;
    const struct store_kind *kind;
    struct shared_store *store;
    struct removed_entries removed;
    bool failed;
    struct error error;
};

static void clear(struct task *task)
{
    struct clearing *clearing = (struct clearing *)task;
    struct error cause;
    if (clearing->kind->clear(clearing->store, &clearing->removed, &cause))
        return;
    clearing->failed = true;
    error_set(&clearing->error, ERROR_SERVICE, "cannot clear the remote cache at %s: %s",
              clearing->store->name, cause.text);
}

static void reply(struct task *task)
{
    struct clearing *clearing = (struct clearing *)task;
    struct writer writer = {0};
    if (clearing->failed)
        call_fail(&clearing->call, &clearing->error);
    frame_begin(&writer, "reply", clearing->call.id);
    put_uint(put_key(&writer, "removed_entries"), clearing->removed.count);
    put_uint(put_key(&writer, "removed_bytes"), clearing->removed.bytes);
    put_uint(put_key(&writer, "entries"), 0);
    put_uint(put_key(&writer, "bytes"), 0);
    call_reply(&clearing->call, &writer, NULL);
    clearing->kind->close(clearing->store);
    activity_end();
    free(clearing);
}

static bool check_server(struct span url, struct error *error)
{
    if (!remote_address_check(url, error))
        return false;
    if (!remote_kind(url)->clear)
        return error_set(error, ERROR_INVALID, "bad request: \"remote\" is not a server");
    return true;
}

void clear_remote(struct connection *connection, struct packet *packet)
{
    struct span url = get_bytes(get_field(packet->frame.body, "remote"));
    struct clearing *clearing = NEW(struct clearing);
    call_begin(&clearing->call, connection, packet, NULL);
    if (!check_server(url, &clearing->error)) {
        call_fail(&clearing->call, &clearing->error);
        free(clearing);
        return;
    }
    clearing->kind = remote_kind(url);
    clearing->store = clearing->kind->open(url, remote_settings()->timeout);
    activity_begin();
    task_on_pool(&clearing->task, clear, reply);
}
