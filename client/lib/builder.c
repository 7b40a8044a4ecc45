#include "client/lib/builder.h"

#include <stdlib.h>

_Static_assert((int)WJ_TOOL_HIPIFY == TOOL_HIPIFY && (int)WJ_VIEW_KERNELS == VIEW_KERNELS,
               "the public enums mirror the protocol's");

enum { ARENA_CHUNK = 1024, PARTS = 4 };

/* Which requests a call is for. */
enum use { FOR_ANY, FOR_COMPILE, FOR_LINK };

/* Remembers the first failure. */
static wj_status fail(wj_request *request, wj_status status, const char *what, const char *fault)
{
    if (request->status == WJ_OK) {
        request->status = status;
        error_set(&request->error, ERROR_INVALID, "%s %s", what, fault);
    }
    return status;
}

static wj_status out_of_memory(wj_request *request)
{
    return fail(request, WJ_ERROR_MEMORY, "out of", "memory");
}

/* The checks that every call makes of its request and of its one argument that matters. */
static wj_status admit(wj_request *request, enum use use, const char *what, const void *argument)
{
    if (!request)
        return WJ_ERROR_MEMORY;
    if (use != FOR_ANY && request->links != (use == FOR_LINK))
        return fail(request, WJ_ERROR_USAGE, what,
                    request->links ? "has no place in a link" : "is only for a link");
    return argument ? WJ_OK : fail(request, WJ_ERROR_USAGE, what, "is NULL");
}

/* An empty value would leave "-I" or "-D" to take the next option for its own. */
static wj_status admit_text(wj_request *request, enum use use, const char *what, const char *text)
{
    wj_status status = admit(request, use, what, text);
    return status == WJ_OK && !*text ? fail(request, WJ_ERROR_USAGE, what, "is empty") : status;
}

/* Sets `out` to a copy of the parts, joined. */
static wj_status keep_joined(wj_request *request, const struct span parts[PARTS], struct span *out)
{
    size_t size = 0;
    for (size_t i = 0; i < PARTS; i++)
        size += parts[i].size;
    char *copy = msgpack_zone_malloc_no_align(request->arena, size + 1);
    if (!copy)
        return out_of_memory(request);
    *out = (struct span){copy, size};
    for (size_t i = 0; i < PARTS; i++)
        if (parts[i].size)
            copy = mempcpy(copy, parts[i].data, parts[i].size);
    *copy = '\0';
    return WJ_OK;
}

/* Leaves `out` alone for a span that was not given. */
static wj_status keep(wj_request *request, struct span bytes, struct span *out)
{
    return bytes.data ? keep_joined(request, (struct span[PARTS]){bytes}, out) : WJ_OK;
}

static wj_status push_joined(wj_request *request, struct buffer *list,
                             const struct span parts[PARTS])
{
    struct span item;
    if (keep_joined(request, parts, &item) != WJ_OK)
        return WJ_ERROR_MEMORY;
    buffer_append(list, &item, sizeof item);
    return list->failed ? out_of_memory(request) : WJ_OK;
}

static wj_status push(wj_request *request, struct buffer *list, struct span text)
{
    return push_joined(request, list, (struct span[PARTS]){text});
}

static wj_request *create(bool links)
{
    wj_request *request = calloc(1, sizeof *request);
    if (request)
        request->arena = msgpack_zone_new(ARENA_CHUNK);
    if (!request || !request->arena) {
        free(request);
        return NULL;
    }
    request->links = links;
    return request;
}

wj_request *wj_request_new(const char *name, const char *source)
{
    wj_request *request = create(false);
    struct span text = span_of(source);
    if (request && text.size > SOURCE_LIMIT) {
        fail(request, WJ_ERROR_USAGE, "the source", SOURCE_TOO_LONG);
    } else if (admit(request, FOR_ANY, "the source", source) == WJ_OK) {
        keep(request, span_of(name), &request->name);
        keep(request, text, &request->source);
    }
    return request;
}

wj_request *wj_request_new_link(void)
{
    return create(true);
}

void wj_request_free(wj_request *request)
{
    if (!request)
        return;
    size_t count;
    const struct input *inputs = inputs_of(request, &count);
    for (size_t i = 0; i < count; i++)
        wj_request_free(inputs[i].unit);
    msgpack_zone_free(request->arena);
    buffer_free(&request->options);
    buffer_free(&request->header_names);
    buffer_free(&request->header_texts);
    buffer_free(&request->name_expressions);
    buffer_free(&request->inputs);
    free(request);
}

wj_status wj_request_set_arch(wj_request *request, const char *arch)
{
    wj_status status = admit_text(request, FOR_ANY, "the target", arch);
    if (status == WJ_OK && !compiler_for_target(arch)) {
        struct error what;
        error_set(&what, ERROR_INVALID, "unknown target %s;", arch);
        return fail(request, WJ_ERROR_USAGE, what.text,
                    "expected one such as sm_90, compute_90 or gfx90a");
    }
    return status == WJ_OK ? keep(request, span_of(arch), &request->arch) : status;
}

wj_status wj_request_set_library(wj_request *request, const char *path)
{
    wj_status status = admit_text(request, FOR_ANY, "the library", path);
    return status == WJ_OK ? keep(request, span_of(path), &request->library) : status;
}

wj_status wj_request_add_option(wj_request *request, const char *option)
{
    wj_status status = admit(request, FOR_ANY, "an option", option);
    return status == WJ_OK ? push(request, &request->options, span_of(option)) : status;
}

wj_status wj_request_add_define(wj_request *request, const char *name, const char *value)
{
    wj_status status = admit_text(request, FOR_COMPILE, "a macro's name", name);
    const struct span parts[PARTS] = {span_of("-D"), span_of(name), span_of(value ? "=" : ""),
                                      span_of(value)};
    return status == WJ_OK ? push_joined(request, &request->options, parts) : status;
}

wj_status wj_request_add_include_path(wj_request *request, const char *directory)
{
    wj_status status = admit_text(request, FOR_COMPILE, "an include path", directory);
    const struct span parts[PARTS] = {span_of("-I"), span_of(directory)};
    return status == WJ_OK ? push_joined(request, &request->options, parts) : status;
}

wj_status wj_request_add_header(wj_request *request, const char *name, const char *text)
{
    wj_status status = admit(request, FOR_COMPILE, "a header's name", name);
    if (status == WJ_OK)
        status = admit(request, FOR_COMPILE, "a header's text", text);
    if (status == WJ_OK)
        status = push(request, &request->header_names, span_of(name));
    return status == WJ_OK ? push(request, &request->header_texts, span_of(text)) : status;
}

wj_status wj_request_add_name_expression(wj_request *request, const char *expression)
{
    wj_status status = admit(request, FOR_COMPILE, "a name expression", expression);
    return status == WJ_OK ? push(request, &request->name_expressions, span_of(expression))
                           : status;
}

wj_status wj_request_add_output(wj_request *request, wj_output output)
{
    if (!request)
        return WJ_ERROR_MEMORY;
    if ((unsigned)output >= OUTPUT_COUNT)
        return fail(request, WJ_ERROR_USAGE, "the kind of output", "is unknown");
    request->outputs |= 1U << output;
    return WJ_OK;
}

wj_status wj_request_add_tool(wj_request *request, wj_tool tool)
{
    wj_status status = admit(request, FOR_COMPILE, "a source tool", "");
    if (status == WJ_OK && (unsigned)tool >= TOOL_COUNT)
        return fail(request, WJ_ERROR_USAGE, "the source tool", "is unknown");
    if (status == WJ_OK)
        request->tools |= 1U << tool;
    return status;
}

wj_status wj_request_set_view(wj_request *request, wj_view view)
{
    wj_status status = admit(request, FOR_COMPILE, "a view", "");
    if (status == WJ_OK && (unsigned)view >= VIEW_COUNT)
        return fail(request, WJ_ERROR_USAGE, "the view", "is unknown");
    if (status == WJ_OK)
        request->view = (enum source_view)view;
    return status;
}

wj_status wj_request_set_lto(wj_request *request, int enabled)
{
    wj_status status = admit(request, FOR_LINK, "LTO", "");
    if (status == WJ_OK)
        request->lto = enabled;
    return status;
}

/* Takes `unit`. */
static wj_status push_input(wj_request *request, const char *name, struct span data,
                            wj_request *unit)
{
    struct input input = {.unit = unit};
    if (keep(request, span_of(name), &input.name) == WJ_OK &&
        keep(request, data, &input.data) == WJ_OK) {
        buffer_append(&request->inputs, &input, sizeof input);
        if (!request->inputs.failed)
            return WJ_OK;
    }
    wj_request_free(unit);
    return out_of_memory(request);
}

wj_status wj_request_add_input(wj_request *request, const char *name, const void *data, size_t size)
{
    wj_status status = admit(request, FOR_LINK, "an input", data);
    return status == WJ_OK ? push_input(request, name, (struct span){data, size}, NULL) : status;
}

wj_status wj_request_add_input_file(wj_request *request, const char *path)
{
    wj_status status = admit_text(request, FOR_LINK, "an input's path", path);
    return status == WJ_OK ? push_input(request, path, (struct span){0}, NULL) : status;
}

static void copy_list(wj_request *request, struct buffer *to, const struct buffer *from)
{
    struct spans list = list_of(from);
    for (size_t i = 0; i < list.count; i++)
        push(request, to, list.items[i]);
}

/* A failure stays in the copy, to be reported when the link is submitted. */
static wj_request *copy_unit(const wj_request *unit)
{
    wj_request *copy = create(false);
    if (!copy)
        return NULL;
    copy->status = unit->status;
    copy->error = unit->error;
    copy->outputs = unit->outputs;
    copy->tools = unit->tools;
    copy->view = unit->view;
    keep(copy, unit->arch, &copy->arch);
    keep(copy, unit->library, &copy->library);
    keep(copy, unit->name, &copy->name);
    keep(copy, unit->source, &copy->source);
    copy_list(copy, &copy->options, &unit->options);
    copy_list(copy, &copy->header_names, &unit->header_names);
    copy_list(copy, &copy->header_texts, &unit->header_texts);
    copy_list(copy, &copy->name_expressions, &unit->name_expressions);
    return copy;
}

wj_status wj_request_add_unit(wj_request *request, const wj_request *unit)
{
    wj_status status = admit(request, FOR_LINK, "a unit", "");
    if (status != WJ_OK)
        return status;
    if (unit && unit->links)
        return fail(request, WJ_ERROR_USAGE, "a unit", "must be a compile, not a link");
    wj_request *copy = unit ? copy_unit(unit) : NULL;
    return copy ? push_input(request, NULL, (struct span){0}, copy) : out_of_memory(request);
}
