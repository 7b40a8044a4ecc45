#include "server/worker/answer.h"

#include "server/base/alloc.h"
#include "server/worker/manifest_builder.h"
#include "server/worker/portable.h"
#include "server/worker/scratch_name.h"

/* Writes `result` as a byte string that holds an encoded map, which the daemon can store as it
 * is. */
static void put_result(struct writer *writer, const struct result *result)
{
    struct writer inner = {0};
    struct buffer bytes = {0};
    map_begin(&inner);
    result_put(&inner, result, OUTPUTS_ALL);
    writer_flatten(&inner, &bytes);
    put_loan(writer, xspan(&bytes));
}

static void put_manifest(struct writer *writer, const struct manifest *manifest, bool stamped)
{
    struct buffer bytes = {0};
    manifest_encode(manifest, stamped, &bytes);
    put_loan(writer, xspan(&bytes));
}

/* Returns why the result must not be cached, or NULL if the result may be. */
static const char *why_unstored(const struct worker *worker, const struct request *request,
                                const struct trace *trace)
{
    if (worker->untraceable)
        return worker->untraceable;
    if (request->traits & TRAIT_BYPASS)
        return "an option has the compiler use files of the caller's";
    if (trace_request_may_use_date(request))
        return "it mentions the date or time";
    return trace->unstored_reason;
}

bool answer_put(struct writer *writer, const struct worker *worker, const struct request *request,
                struct result *result, struct error *error)
{
    if (!worker->serves_cache) {
        if (request->scratch)
            scratch_name_judge(request, trace_end(), result);
        frame_begin(writer, "done", 0);
        put_result(put_key(writer, "result"), result);
        return true;
    }
    const struct trace *trace = trace_end();
    /* A compiler skips a header that it cannot open, but the caller's own compiler might have been
     * able to open that header. */
    if (trace->handback_reason)
        return error_set(error, ERROR_HANDBACK, "%s", trace->handback_reason);
    if (request->scratch)
        scratch_name_judge(request, trace, result);
    const char *unstored = why_unstored(worker, request, trace);
    struct manifest manifest = manifest_build(worker, request, trace);
    if (worker->backend->names_directory && worker->backend->names_directory(request, result))
        manifest.directory = xstring(request->cwd);
    if (worker->backend->generalize)
        worker->backend->generalize(request, result, &manifest);
    frame_begin(writer, "done", 0);
    put_manifest(put_key(writer, "stamped"), &manifest, true);
    if (!unstored)
        portable_conclude(worker, request, result, &manifest);
    put_manifest(put_key(writer, "manifest"), &manifest, false);
    put_bytes(put_key(writer, "unstored"), span_of(unstored));
    put_result(put_key(writer, "result"), result);
    return true;
}
