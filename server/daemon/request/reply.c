#include "server/daemon/request/reply.h"

#include <stdlib.h>

#include "common/clock.h"
#include "protocol/kernel_names.h"
#include "server/daemon/request/accounting.h"
#include "server/daemon/request/saved_time.h"
#include "server/jobs/compiled_ahead.h"
#include "server/manifest/base_dirs.h"

/* A cached result names base directories by number. This copy has the client's own paths in its log
 * and its depfile, and lasts until it has been written. */
struct restored_result {
    struct refcount refcount;
    struct result result;
    struct buffer log;
    struct buffer depfile;
    void *lender; /* of the result's other fields */
};

static void add_description(struct reply *reply, const struct pending_answer *answer)
{
    bool was_compiled = answer->outcome == OUTCOME_MISS || answer->outcome == OUTCOME_BYPASS ||
                        answer->was_compiled_ahead;
    reply->entry = answer->cached->id;
    const char *reason = answer->cached->miss_reason;
    /* A reply does not wait long for the database, where the reason is worked out. */
    if (!reason && answer->outcome == OUTCOME_MISS)
        reason = "the reason was not ready in time; 'warmjit explain' on the node has it";
    if (was_compiled && reason && !reply->miss_reason)
        reply->miss_reason = xstring(span_of(reason));
}

static void add_entry(struct reply *reply, const struct cached_result *cached)
{
    if (cached->is_entry)
        XARRAY_PUSH(&reply->entries, cached->id);
    else if (!reply->warning && cached->result.verdict == VERDICT_OK)
        reply->warning = xformat("%.*s cannot be stored; 'warmjit explain' says why",
                                 SPAN_ARG(request_title(reply->request)));
}

void reply_add_step(struct reply *reply, const struct pending_answer *answer)
{
    static const int cost[OUTCOME_COUNT] = {
        [OUTCOME_HIT] = 0, [OUTCOME_JOINED] = 1, [OUTCOME_MISS] = 2, [OUTCOME_BYPASS] = 3};
    const struct sharing *sharing = &reply->request->sharing;
    const struct cached_result *cached = answer->cached;
    if (cost[answer->outcome] > cost[reply->outcome])
        reply->outcome = answer->outcome;
    reply->compile_time += cached->compile_time;
    reply->spared_time += cached->spared_time;
    if (answer->outcome == OUTCOME_MISS) {
        reply->own_compile_time += cached->compile_time;
        reply->own_spared_time += cached->spared_time;
    }
    reply->avoided_time += avoided_compile_time(reply->request, answer->outcome, cached);
    reply->is_framework_hit = is_framework_hit(reply->request, answer->outcome, &cached->result);
    if (answer->was_fetched)
        reply->was_fetched = true;
    if (answer->was_compiled_ahead)
        reply->ahead_used++;
    reply->forecast = answer->forecast;
    if (answer->warning && !reply->warning)
        reply->warning = xstring(span_of(answer->warning));
    if (sharing->describe)
        add_description(reply, answer);
    if (sharing->verifies && answer->outcome == OUTCOME_HIT && reply->can_condemn)
        XARRAY_PUSH(&reply->receipt, sealed_id_of(&cached->id, xspan(&cached->bytes)));
    if (sharing->background)
        add_entry(reply, cached);
}

static struct span bytes_of(const void *data, size_t size)
{
    return (struct span){data, size};
}

/* A client that has waited, for a compile or for a remote cache, has saved at most the difference
 * between compiling everything itself and that wait. A hit in the node's own cache is no wait. */
static int64_t saved_time_of(const struct reply *reply)
{
    int64_t waited = clock_now() - reply->arrived;
    if (reply->outcome == OUTCOME_HIT && !reply->was_fetched)
        return reply->avoided_time;
    int64_t gain = reply->compile_time - waited;
    if (gain < 0)
        return 0;
    if (gain > reply->avoided_time)
        return reply->avoided_time;
    return gain;
}

/* The client copies this field into its request log as it is; see client/lib/request_log.h. */
static void put_ahead(struct writer *writer, const struct reply *reply)
{
    if (!reply->ahead_used && !(reply->forecast && compiled_ahead_has_news(reply->forecast)))
        return;
    struct writer ahead = {0};
    map_begin(&ahead);
    put_uint(put_key(&ahead, "used"), reply->ahead_used);
    compiled_ahead_put_news(put_key(&ahead, "compiles"), reply->forecast);
    put_bytes(put_key(writer, "ahead"), xspan(&ahead.bytes));
    writer_free(&ahead);
}

static void send_frame(const struct reply *reply, struct call *call, const struct result *result,
                       void *lender)
{
    const struct request *request = reply->request;
    struct writer writer = {0};
    int64_t saved_time = saved_time_of(reply);
    account_for_saved_time(saved_time);
    frame_begin(&writer, "result", call->id);
    put_word(put_key(&writer, "cache"), outcome_name(reply->outcome));
    /* A link that has missed reports its own work, and not that of units that were cached. */
    if (reply->outcome == OUTCOME_MISS) {
        put_int(put_key(&writer, "compile_ns"), reply->own_compile_time);
        put_int(put_key(&writer, "spared_ns"), reply->own_spared_time);
    } else {
        put_int(put_key(&writer, "compile_ns"), reply->compile_time);
        put_int(put_key(&writer, "spared_ns"), reply->spared_time);
    }
    put_int(put_key(&writer, "saved_ns"), saved_time);
    if (reply->is_framework_hit)
        put_bool(put_key(&writer, "framework_hit"), true);
    put_ahead(&writer, reply);
    put_bytes(put_key(&writer, "warning"), span_of(reply->warning));
    put_bytes(put_key(&writer, "entries"),
              bytes_of(reply->entries.items, reply->entries.count * sizeof(struct entry_id)));
    if (reply->receipt.count)
        put_bytes(put_key(&writer, "receipt"),
                  bytes_of(reply->receipt.items, reply->receipt.count * sizeof(struct sealed_id)));
    if (request->sharing.describe) {
        put_bytes(put_key(&writer, "kernels"), span_of(kernel_names_find(request, result).text));
        put_bytes(put_key(&writer, "entry"), bytes_of(&reply->entry, sizeof reply->entry));
        put_bytes(put_key(&writer, "miss_reason"), span_of(reply->miss_reason));
    }
    unsigned outputs = request->outputs;
    if (request->sharing.background)
        outputs = OUTPUTS_NONE;
    result_put(&writer, result, outputs);
    call_reply(call, &writer, lender);
}

static void destroy_restored(struct refcount *refcount)
{
    struct restored_result *restored = (struct restored_result *)refcount;
    buffer_free(&restored->log);
    buffer_free(&restored->depfile);
    release(restored->lender);
    free(restored);
}

void reply_send(const struct reply *reply, struct call *call, const struct result *result,
                void *lender)
{
    struct spans bases = reply->request->base_dirs;
    if (!bases.count || (!span_contains(result->log, BASE_DIR_ROOT) && !result->depfile.size)) {
        send_frame(reply, call, result, lender);
        return;
    }
    struct restored_result *restored = NEW(struct restored_result);
    *restored = (struct restored_result){{1, destroy_restored}, *result, .lender = retain(lender)};
    if (base_dirs_restore(bases, result->log, &restored->log))
        restored->result.log = xspan(&restored->log);
    if (base_dirs_restore_depfile(bases, result->depfile, &restored->depfile))
        restored->result.depfile = xspan(&restored->depfile);
    send_frame(reply, call, &restored->result, restored);
    release(restored);
}

void reply_free(struct reply *reply)
{
    free(reply->warning);
    free(reply->miss_reason);
    ARRAY_FREE(&reply->entries);
    ARRAY_FREE(&reply->receipt);
}
