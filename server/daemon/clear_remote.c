#include "server/daemon/clear_remote.h"

#include <stdlib.h>

#include "common/clock.h"
#include "server/base/task.h"
#include "server/daemon/activity.h"
#include "server/share/remote.h"

/* Clearing opens its own connection to the server, so that lookups do not queue behind it. */
struct clearing {
    struct task task;
    struct call call;
    const struct store_kind *kind;
    struct shared_store *store;
    bool has_limits; /* the store is to be shrunk, and not emptied */
    struct store_limits limits;
    struct store_shrinkage totals;
    bool failed;
    struct error error;
};

static void clear(struct task *task)
{
    struct clearing *clearing = (struct clearing *)task;
    struct error cause;
    const char *action = "clear";
    if (clearing->has_limits) {
        action = "shrink";
        clearing->failed =
            !clearing->kind->shrink(clearing->store, &clearing->limits, &clearing->totals, &cause);
    } else {
        clearing->failed =
            !clearing->kind->clear(clearing->store, &clearing->totals.removed, &cause);
    }
    if (clearing->failed)
        error_set(&clearing->error, ERROR_SERVICE, "cannot %s the remote cache at %s: %s", action,
                  clearing->store->name, cause.text);
}

static void reply(struct task *task)
{
    struct clearing *clearing = (struct clearing *)task;
    struct writer writer = {0};
    if (clearing->failed)
        call_fail(&clearing->call, &clearing->error);
    frame_begin(&writer, "reply", clearing->call.id);
    put_uint(put_key(&writer, "removed_entries"), clearing->totals.removed.count);
    put_uint(put_key(&writer, "removed_bytes"), clearing->totals.removed.bytes);
    put_uint(put_key(&writer, "entries"), clearing->totals.left.count);
    put_uint(put_key(&writer, "bytes"), clearing->totals.left.bytes);
    call_reply(&clearing->call, &writer, NULL);
    clearing->kind->close(clearing->store);
    activity_end();
    free(clearing);
}

static bool check_server(struct span url, bool has_limits, struct error *error)
{
    if (!remote_address_check(url, error))
        return false;
    if (!remote_kind(url)->clear)
        return error_set(error, ERROR_INVALID, "bad request: \"remote\" is not a server");
    if (has_limits && !remote_kind(url)->shrink)
        return error_set(error, ERROR_INVALID,
                         "--remote needs WARMJIT_REMOTE to name a directory or an object store; "
                         "this kind of server keeps to a limit of its own");
    return true;
}

/* Takes ownership of `clearing`. */
static void begin(struct clearing *clearing, struct connection *connection, struct packet *packet)
{
    struct span url = get_bytes(get_field(packet->frame.body, "remote"));
    call_begin(&clearing->call, connection, packet, NULL);
    if (!check_server(url, clearing->has_limits, &clearing->error)) {
        call_fail(&clearing->call, &clearing->error);
        free(clearing);
        return;
    }
    clearing->kind = remote_kind(url);
    clearing->store = clearing->kind->open(url, remote_settings()->timeout);
    activity_begin();
    task_on_pool(&clearing->task, clear, reply);
}

void clear_remote(struct connection *connection, struct packet *packet)
{
    begin(NEW(struct clearing), connection, packet);
}

void shrink_remote(struct connection *connection, struct packet *packet)
{
    wire_value max_size = get_field(packet->frame.body, "max_size");
    wire_value older_than = get_field(packet->frame.body, "older_than_ns");
    struct clearing *clearing = NEW(struct clearing);
    clearing->has_limits = true;
    clearing->limits = (struct store_limits){.bytes = UINT64_MAX, .age = NEVER};
    if (max_size)
        clearing->limits.bytes = get_uint(max_size);
    if (older_than)
        clearing->limits.age = get_int(older_than);
    begin(clearing, connection, packet);
}
