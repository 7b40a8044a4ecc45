#include "server/daemon/condemn.h"

#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/task.h"
#include "server/cache/condemned_removal.h"
#include "server/cache/path_table.h"
#include "server/daemon/activity.h"
#include "server/daemon/collect.h"
#include "server/share/remote.h"
#include "server/snapshot/snapshots.h"
#include "server/snapshot/trust.h"

/* A "condemn" frame. The reply waits for the database, the notices and the remote cache. */
struct condemnation {
    struct task task;
    struct call call;
    struct remote *remote; /* the client's remote cache, if the client may write there */
    char *trouble;         /* why a result may remain somewhere, or NULL */
    size_t awaited;        /* withdrawals from the remote cache that are under way */
    size_t count;
    struct sealed_id results[];
};

static void stop_snapshots(const struct notice *notice)
{
    char *title = xformat("%.*s", (int)sizeof notice->compiler.title, notice->compiler.title);
    trust_set(&notice->compiler.identity, title, TRUST_TESTED | TRUST_BROKEN);
    snapshots_forget_all(); /* several workers may have that compiler */
    free(title);
}

void act_on_notice(const struct notice *notice)
{
    switch (notice->kind) {
    case NOTICE_CONDEMNED:
        cache_remove_condemned(&notice->result.id);
        remotes_withdraw(&notice->result.id.key);
        /* The cause may be a header that changed unseen, as a header under WARMJIT_IMMUTABLE can.
         */
        path_table_check_all_again();
        break;
    case NOTICE_SNAPSHOTS_BROKEN:
        stop_snapshots(notice);
        break;
    case NOTICE_CLEARED:
        collect_forget_everything();
        break;
    default:
        break;
    }
}

static void count_down(struct condemnation *condemnation)
{
    if (--condemnation->awaited)
        return;
    struct writer writer = {0};
    frame_begin(&writer, "reply", condemnation->call.id);
    put_bytes(put_key(&writer, "warning"), span_of(condemnation->trouble));
    call_reply(&condemnation->call, &writer, NULL);
    activity_end();
    free(condemnation->trouble);
    free(condemnation);
}

static void on_withdrawn(void *owner, const struct remote_reply *reply)
{
    struct condemnation *condemnation = owner;
    if (reply->trouble && !condemnation->trouble)
        condemnation->trouble = xstring(span_of(reply->trouble->text));
    count_down(condemnation);
}

/* The other daemons can read the notices by now, and so will not upload these results again. */
static void on_posted(struct task *task)
{
    struct condemnation *condemnation = (struct condemnation *)task;
    struct error error;
    if (!notices_were_sent(&error))
        condemnation->trouble = xstring(span_of(error.text));
    condemnation->awaited = 1; /* for this function, so that an empty loop also replies */
    for (size_t i = 0; condemnation->remote && i < condemnation->count; i++) {
        condemnation->awaited++;
        remote_withdraw(condemnation->remote, &condemnation->results[i].id.key, on_withdrawn,
                        condemnation);
    }
    count_down(condemnation);
}

static bool check_fields(struct span receipt, struct span remote, struct error *error)
{
    if (!receipt.size || receipt.size % sizeof(struct sealed_id))
        return error_set(error, ERROR_INVALID, "bad request: \"receipt\" is not that of a result");
    if (!remote.size)
        return true;
    return remote_address_check(remote, error);
}

void condemn_results(struct connection *connection, struct packet *packet)
{
    wire_value body = packet->frame.body;
    struct span receipt = get_bytes(get_field(body, "receipt"));
    struct sharing sharing = {.remote = get_bytes(get_field(body, "remote")),
                              .home_store = get_bytes(get_field(body, "home_store"))};
    struct condemnation *condemnation = xcalloc(1, sizeof *condemnation + receipt.size);
    struct error error;
    call_begin(&condemnation->call, connection, packet, NULL);
    if (!check_fields(receipt, sharing.remote, &error)) {
        call_fail(&condemnation->call, &error);
        free(condemnation);
        return;
    }
    activity_begin();
    memcpy(condemnation->results, receipt.data, receipt.size);
    condemnation->count = receipt.size / sizeof(struct sealed_id);
    for (size_t i = 0; i < condemnation->count; i++) {
        const struct sealed_id *result = &condemnation->results[i];
        log_line("removing entry %.12s, which has failed verification",
                 digest_hex(&result->id.key).text);
        notices_post((struct notice){NOTICE_CONDEMNED, .result = *result});
    }
    condemnation->remote = remote_for(&sharing);
    task_after_database(&condemnation->task, on_posted);
}
