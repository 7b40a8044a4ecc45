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

/* Returns the directory that the option at `index` puts on the include path, or an empty span. */
static struct span include_directory(struct spans options, size_t index)
{
    static const char *const spellings[] = {"-I", "--include-path", "-isystem", "-idirafter"};
    struct span option = options.items[index];
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (!span_starts(option, span_of(spellings[i])))
            continue;
        struct span value = span_from(option, strlen(spellings[i]));
        if (span_starts(value, span_of("=")))
            return span_from(value, 1);
        if (!value.size && index + 1 < options.count)
            return options.items[index + 1];
        return value;
    }
    return (struct span){0};
}

static bool directory_has_file(struct span directory, struct span name)
{
    char path[PATH_MAX];
    struct stat status;
    return directory.size && path_format(path, "%.*s/%.*s", SPAN_ARG(directory), SPAN_ARG(name)) &&
           stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

static bool request_has_header(const struct request *request, struct span name)
{
    if (spans_have(request->header_names, name))
        return true;
    for (size_t i = 0; i < request->options.count; i++)
        if (directory_has_file(include_directory(request->options, i), name))
            return true;
    /* A request has CPATH only if its compiler reads that variable. */
    for (size_t i = 0; i < request->toolchain.environment.count; i++) {
        struct span value = request->toolchain.environment.items[i];
        if (!span_is(span_cut(&value, '='), "CPATH"))
            continue;
        while (value.size)
            if (directory_has_file(span_cut(&value, ':'), name))
                return true;
    }
    return false;
}

bool header_offer(struct request *request, struct span name, struct span text)
{
    if (request_has_header(request, name))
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
