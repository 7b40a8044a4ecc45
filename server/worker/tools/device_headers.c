/* Makes <warmjit/device/...> reachable with no -I, by adding it to the in-memory headers.
 *
 * A request that has no use for it must reach the compiler untouched. So it is added at once only
 * if the request's own text names it in angle brackets, or a tool is in use. Otherwise, as when a
 * header on disk includes it, the compile fails there and is done again. */
#include "server/worker/tools/device_headers.h"

#include <sys/stat.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/builtin.h"
#include "server/worker/trace/trace.h"

#define DEVICE_FOLDER "warmjit/device/"

void spans_add(struct spans *list, struct span item)
{
    struct span *items = xcalloc(list->count + 1, sizeof *items);
    for (size_t i = 0; i < list->count; i++)
        items[i] = list->items[i];
    items[list->count] = item;
    *list = (struct spans){items, list->count + 1};
}

bool spans_have(struct spans list, struct span item)
{
    for (size_t i = 0; i < list.count; i++)
        if (span_equal(list.items[i], item))
            return true;
    return false;
}

/* The directory that the option at `index` puts on the include path, or no span. */
static struct span include_directory(struct spans options, size_t index)
{
    static const char *const spellings[] = {"-I", "--include-path", "-isystem", "-idirafter"};
    struct span option = options.items[index];
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (span_is(option, spellings[i]))
            return index + 1 < options.count ? options.items[index + 1] : (struct span){0};
        if (span_starts(option, span_of(spellings[i]))) {
            struct span value = span_from(option, strlen(spellings[i]));
            return span_from(value, value.data[0] == '=');
        }
    }
    return (struct span){0};
}

static bool is_in(struct span directory, struct span name)
{
    char path[PATH_MAX];
    struct stat status;
    return directory.size && path_format(path, "%.*s/%.*s", SPAN_ARG(directory), SPAN_ARG(name)) &&
           stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool caller_has(const struct request *request, struct span name)
{
    if (spans_have(request->header_names, name))
        return true;
    for (size_t i = 0; i < request->options.count; i++)
        if (is_in(include_directory(request->options, i), name))
            return true;
    /* A compile has this variable only if its compiler reads it. */
    for (size_t i = 0; i < request->toolchain.environment.count; i++) {
        struct span value = request->toolchain.environment.items[i];
        for (bool listed = span_is(span_cut(&value, '='), "CPATH"); listed && value.size;)
            if (is_in(span_cut(&value, ':'), name))
                return true;
    }
    return false;
}

bool header_offer(struct request *request, struct span name, struct span text)
{
    if (caller_has(request, name))
        return false;
    spans_add(&request->header_names, name);
    spans_add(&request->header_texts, text);
    return true;
}

/* Those in folders below it are the makings of other tools. */
static bool is_public(const struct builtin *header)
{
    return span_is(path_directory(span_of(header->path)), DEVICE_FOLDER);
}

/* Listed in the manifest, a later release's edit to one costs only the entries that had
 * it. */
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
