#include "server/worker/tools/request_edit.h"

#include <sys/stat.h>

#include "common/files.h"
#include "server/base/alloc.h"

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

struct span program_name(const struct request *request)
{
    if (request->name.size)
        return request->name;
    if (request->toolchain.compiler->id == COMPILER_NVRTC)
        return span_of("default_program");
    return span_of("CompileSource");
}
