#include "server/daemon/dispatch.h"

#include "protocol/request.h"
#include "server/daemon/admin.h"
#include "server/daemon/bundle_transfer.h"
#include "server/daemon/clear_remote.h"
#include "server/daemon/collect.h"
#include "server/daemon/condemn.h"
#include "server/daemon/early_daemon.h"
#include "server/daemon/early_toolchain.h"
#include "server/daemon/file_digests.h"
#include "server/daemon/lifecycle.h"
#include "server/daemon/priority.h"
#include "server/daemon/request/client_request.h"
#include "server/daemon/verify.h"

static void serve_request(struct connection *connection, struct packet *packet)
{
    pid_t caller = connection_pid(connection);
    if (priority_is_below(caller)) {
        if (priority_can_make_way_for(caller)) {
            priority_note_making_way();
            lifecycle_stop_when_free("a caller of higher priority will start the next daemon");
        }
        if (!lifecycle_is_stopping())
            priority_warn(connection);
    }
    client_request_serve(connection, packet);
}

static const struct {
    const char *type;
    call_handler *handle;
} handlers[] = {
    {"compile", serve_request},
    {"link", serve_request},
    {"compile" WITH_KEYS, serve_request},
    {"link" WITH_KEYS, serve_request},
    {"status", admin_status},
    {"stats", admin_stats},
    {"list", admin_list},
    {"explain", admin_explain},
    {"gc", collect_garbage},
    {"clear", collect_everything},
    {"clear_remote", clear_remote},
    {"condemn", condemn_results},
    {"stop", admin_stop},
    {"bypass", admin_bypass},
    {"digests", file_digests_serve},
    {"verify", verify_cache},
    {"export", transfer_export},
    {"import", transfer_import},
    {"export" WITH_KEYS, transfer_export},
    {"import" WITH_KEYS, transfer_import},
    {"gc_remote", shrink_remote},
};

void dispatch_frame(struct connection *connection, struct packet *packet)
{
    if (span_is(packet->frame.type, "prepare")) {
        early_toolchain_serve(connection, packet);
        return;
    }
    if (early_daemon_confirm())
        collect_to_limit();
    for (size_t i = 0; i < COUNT_OF(handlers); i++) {
        if (span_is(packet->frame.type, handlers[i].type)) {
            handlers[i].handle(connection, packet);
            return;
        }
    }
    struct call call;
    struct error error;
    error_set(&error, ERROR_HANDBACK, "warmjit %s knows no message \"%.*s\"", WARMJIT_VERSION,
              SPAN_ARG(packet->frame.type));
    call_begin(&call, connection, packet, NULL);
    call_fail(&call, &error);
}
