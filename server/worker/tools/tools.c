#include "server/worker/tools/tools.h"

#include "server/base/alloc.h"
#include "server/worker/tools/device_headers.h"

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

bool tools_begin(struct tool_run *run, const struct tool_host *host,
                 const struct compile_plan *plan, struct error *error)
{
    *run = (struct tool_run){host, plan, *plan->request, {0}, VERDICT_OK};
    if (plan->request->toolchain.compiler->takes_tools && !apply_all(run, error)) {
        /* A client's own worker takes ERROR_HANDBACK to mean that the compiler has answered all the
         * same. A tool that fails leaves no answer. */
        if (!host->traced && error->kind == ERROR_HANDBACK)
            error->kind = ERROR_SERVICE;
        return false;
    }
    /* A tool may have added an option that rules snapshots out. */
    struct request *request = &run->request;
    request->traits |=
        compiler_traits(request->toolchain.compiler, request->options, (struct spans){0}) &
        TRAIT_NO_SNAPSHOT;
    return true;
}

bool tools_need_compile(const struct tool_run *run)
{
    return run->verdict == VERDICT_OK && !run->plan->request->view;
}

/* Compiles again if the compile has failed for want of a device header, and then adds any hint. */
static bool review_compile(struct tool_run *run, struct result *result, struct error *error)
{
    const struct compile_plan plan = {.request = &run->request, .temporary = run->plan->temporary};
    if (device_headers_rescue(run, result) && !run->host->backend->compile(&plan, result, error))
        return false;
    std_headers_review(run, result);
    return true;
}

bool tools_end(struct tool_run *run, struct result *result, struct error *error)
{
    if (!run->plan->request->toolchain.compiler->takes_tools)
        return true;
    if (!tools_need_compile(run))
        *result = (struct result){.log = span_of(""), .outputs[OUTPUT_TEXT] = run->request.source};
    else if (!review_compile(run, result, error))
        return false;

    if (run->verdict == VERDICT_USAGE)
        *result = (struct result){run->verdict, STATUS_INVALID_OPTION, .log = result->log};
    else if (run->verdict != VERDICT_OK)
        *result = (struct result){run->verdict, STATUS_COMPILATION, .log = result->log};
    if (run->log.size) {
        buffer_append(&run->log, result->log.data, result->log.size);
        result->log = xspan(&run->log);
    }
    return true;
}
