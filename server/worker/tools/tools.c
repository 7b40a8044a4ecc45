#include "server/worker/tools/tools.h"

#include "server/base/alloc.h"
#include "server/worker/tools/device_headers.h"

/* What NVRTC and hiprtc both return for a fault in the source, and for one in an option. */
enum { STATUS_COMPILATION = 6, STATUS_INVALID_OPTION = 5 };

static bool apply_all(struct tool_run *run, struct error *error)
{
    const struct request *request = run->plan->request;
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
    for (size_t i = 0; i < COUNT_OF(steps) && run->verdict == VERDICT_OK; i++)
        if (steps[i].wanted && !steps[i].apply(run, error))
            return false;
    return true;
}

static bool compile(struct tool_run *run, struct result *result, struct error *error)
{
    struct compile_plan plan = *run->plan;
    plan.request = &run->request;
    const struct backend *backend = run->host->backend;
    if (!backend->compile(&plan, result, error) ||
        (device_headers_rescue(run, result) && !backend->compile(&plan, result, error)))
        return false;
    std_headers_review(run, result);
    return true;
}

bool tools_compile(const struct tool_host *host, const struct compile_plan *plan,
                   struct result *result, struct error *error)
{
    struct tool_run run = {host, plan, *plan->request, {0}, VERDICT_OK};
    if (!apply_all(&run, error))
        return false;
    *result = (struct result){.log = span_of("")};
    if (run.verdict == VERDICT_OK && plan->request->view)
        result->outputs[OUTPUT_TEXT] = run.request.source;
    else if (run.verdict == VERDICT_OK && !compile(&run, result, error))
        return false;

    if (run.verdict != VERDICT_OK)
        *result = (struct result){
            run.verdict, run.verdict == VERDICT_USAGE ? STATUS_INVALID_OPTION : STATUS_COMPILATION,
            .log = result->log};
    if (run.log.size) {
        buffer_append(&run.log, result->log.data, result->log.size);
        result->log = xspan(&run.log);
    }
    return true;
}
