#include "server/worker/tools/tools.h"

#include "server/base/alloc.h"
#include "server/worker/tools/device_headers.h"

/* What NVRTC and hiprtc both return for a fault in the source, and for one in an option. */
enum { STATUS_COMPILATION = 6, STATUS_INVALID_OPTION = 5 };

static bool apply_all(struct workpiece *piece, struct error *error)
{
    const struct request *request = piece->plan->request;
    const struct {
        tool_step *apply;
        bool wanted;
    } steps[] = {
        {std_headers_apply, request->tools & 1U << TOOL_STD_HEADERS},
        {device_headers_apply, true},
        {hipify_apply, request->tools & 1U << TOOL_HIPIFY},
        {wrap_apply, request->tools & 1U << TOOL_WRAP || request->view == VIEW_KERNELS},
        {expand_apply, request->view >= VIEW_EXPANDED && request->view <= VIEW_SKIPPED},
    };
    for (size_t i = 0; i < COUNT_OF(steps) && piece->verdict == VERDICT_OK; i++)
        if (steps[i].wanted && !steps[i].apply(piece, error))
            return false;
    return true;
}

static bool compile(struct workpiece *piece, struct result *result, struct error *error)
{
    struct compile_plan plan = *piece->plan;
    plan.request = &piece->request;
    const struct backend *backend = piece->session->backend;
    if (!backend->compile(&plan, result, error) ||
        (device_headers_rescue(piece, result) && !backend->compile(&plan, result, error)))
        return false;
    std_headers_review(piece, result);
    return true;
}

bool tools_compile(const struct session *session, const struct compile_plan *plan,
                   struct result *result, struct error *error)
{
    struct workpiece piece = {session, plan, *plan->request, {0}, VERDICT_OK};
    if (!apply_all(&piece, error))
        return false;
    *result = (struct result){.log = span_of("")};
    if (piece.verdict == VERDICT_OK && plan->request->view)
        result->outputs[OUTPUT_TEXT] = piece.request.source;
    else if (piece.verdict == VERDICT_OK && !compile(&piece, result, error))
        return false;

    if (piece.verdict != VERDICT_OK)
        *result = (struct result){piece.verdict,
                                  piece.verdict == VERDICT_USAGE ? STATUS_INVALID_OPTION
                                                                 : STATUS_COMPILATION,
                                  .log = result->log};
    if (piece.log.size) {
        buffer_append(&piece.log, result->log.data, result->log.size);
        result->log = xspan(&piece.log);
    }
    return true;
}
