#include "server/worker/tools/device_headers.h"

#include "common/files.h"
#include "server/base/builtin.h"
#include "server/worker/tools/request_edit.h"
#include "server/worker/trace/trace.h"

#define DEVICE_FOLDER "warmjit/device/"

/* The headers in subfolders are the raw material of --std-headers and --hipify. */
static bool is_public(const struct builtin *header)
{
    return span_is(path_directory(span_of(header->path)), DEVICE_FOLDER);
}

/* Adds the public device headers to the request, and returns whether any was added. Each header
 * also enters the manifest, so that a later release's edit to a header invalidates only the
 * entries that had the header. */
static bool offer_all(struct tool_run *run)
{
    bool added = false;
    for (const struct builtin *header = builtins; header->path; header++) {
        if (!is_public(header) || !header_offer(&run->request, span_of(header->path), header->text))
            continue;
        char path[PATH_MAX];
        path_format(path, BUILTIN_ROOT "%s", header->path);
        struct dependency dependency = {.path = path,
                                        .state = path_state_of_path(path, true, NULL)};
        trace_inherit(&(struct manifest){.dependencies = &dependency, .count = 1});
        added = true;
    }
    return added;
}

static bool any_contains(struct spans list, const char *text)
{
    for (size_t i = 0; i < list.count; i++)
        if (span_contains(list.items[i], text))
            return true;
    return false;
}

bool device_headers_apply(struct tool_run *run, struct error *error)
{
    (void)error;
    const struct request *request = run->plan->request;
    bool named = span_contains(request->source, "<" DEVICE_FOLDER) ||
                 any_contains(request->header_texts, "<" DEVICE_FOLDER);
    if (request->tools || request->view || named)
        offer_all(run);
    return true;
}

bool device_headers_rescue(struct tool_run *run, const struct result *result)
{
    return result->verdict == VERDICT_SOURCE && span_contains(result->log, DEVICE_FOLDER) &&
           offer_all(run);
}
