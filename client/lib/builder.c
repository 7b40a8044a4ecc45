#include "client/lib/builder.h"

#include <stdlib.h>

_Static_assert((int)WJ_TOOL_HIPIFY == TOOL_HIPIFY && (int)WJ_VIEW_KERNELS == VIEW_KERNELS,
               "the public enums mirror the protocol's");

enum { ARENA_CHUNK = 1024 };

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
    if (use != FOR_ANY && request->fields.links != (use == FOR_LINK))
        return fail(request, WJ_ERROR_USAGE, what,
                    request->fields.links ? "has no place in a link" : "is only for a link");
    return argument ? WJ_OK : fail(request, WJ_ERROR_USAGE, what, "is NULL");
}

/* An empty value would leave "-I" or "-D" to take the next option for its own. */
static wj_status admit_text(wj_request *request, enum use use, const char *what, const char *text)
{
    wj_status status = admit(request, use, what, text);
    return status == WJ_OK && !*text ? fail(request, WJ_ERROR_USAGE, what, "is empty") : status;
}

/* Leaves `out` alone for a span that was not given. */
static wj_status keep(wj_request *request, struct span bytes, struct span *out)
{
    bool kept = !bytes.data || arena_join(request->arena, JOINED(bytes), out);
    return kept ? WJ_OK : out_of_memory(request);
}

static wj_status push_joined(wj_request *request, struct spans *list,
                             const struct span parts[JOINED_PARTS])
{
    struct span item;
    bool kept = arena_join(request->arena, parts, &item) && arena_add(request->arena, list, item);
    return kept ? WJ_OK : out_of_memory(request);
}

static wj_status push(wj_request *request, struct spans *list, struct span text)
{
    return push_joined(request, list, JOINED(text));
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
    request->fields.links = links;
    return request;
}

wj_request *wj_request_new(const char *name, const char *source)
{
    wj_request *request = create(false);
    struct span text = span_of(source);
    if (request && text.size > SOURCE_LIMIT) {
        fail(request, WJ_ERROR_USAGE, "the source", SOURCE_TOO_LONG);
    } else if (admit(request, FOR_ANY, "the source", source) == WJ_OK) {
        keep(request, span_of(name), &request->fields.name);
        keep(request, text, &request->fields.source);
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

wj_status wj_request_set_compiler(wj_request *request, const char *name)
{
    wj_status status = admit_text(request, FOR_ANY, "the compiler", name);
    if (status != WJ_OK)
        return status;
    const struct compiler *compiler = compiler_named(span_of(name));
    if (compiler && !compiler->runner->is_in_public_api)
        return fail(request, WJ_ERROR_USAGE, name, "is no library; 'warmjit run' serves it");
    request->fields.toolchain.compiler = compiler;
    if (compiler)
        return WJ_OK;
    struct error what;
    error_set(&what, ERROR_INVALID, "unknown compiler %s; expected one", name);
    struct error known = {.text = "of"};
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (compilers[i]->runner->is_in_public_api)
            error_set(&known, ERROR_INVALID, "%s %s", known.text, compilers[i]->name);
    return fail(request, WJ_ERROR_USAGE, what.text, known.text);
}

wj_status wj_request_set_library(wj_request *request, const char *path)
{
    wj_status status = admit_text(request, FOR_ANY, "the library", path);
    return status == WJ_OK ? keep(request, span_of(path), &request->fields.toolchain.library)
                           : status;
}

wj_status wj_request_add_option(wj_request *request, const char *option)
{
    wj_status status = admit(request, FOR_ANY, "an option", option);
    return status == WJ_OK ? push(request, &request->fields.options, span_of(option)) : status;
}

wj_status wj_request_add_define(wj_request *request, const char *name, const char *value)
{
    wj_status status = admit_text(request, FOR_COMPILE, "a macro's name", name);
    const struct span parts[JOINED_PARTS] = {span_of("-D"), span_of(name),
                                             span_of(value ? "=" : ""), span_of(value)};
    return status == WJ_OK ? push_joined(request, &request->fields.options, parts) : status;
}

wj_status wj_request_add_include_path(wj_request *request, const char *directory)
{
    wj_status status = admit_text(request, FOR_COMPILE, "an include path", directory);
    const struct span parts[JOINED_PARTS] = {span_of("-I"), span_of(directory)};
    return status == WJ_OK ? push_joined(request, &request->fields.options, parts) : status;
}

wj_status wj_request_add_header(wj_request *request, const char *name, const char *text)
{
    wj_status status = admit(request, FOR_COMPILE, "a header's name", name);
    if (status == WJ_OK)
        status = admit(request, FOR_COMPILE, "a header's text", text);
    if (status == WJ_OK)
        status = push(request, &request->fields.header_names, span_of(name));
    return status == WJ_OK ? push(request, &request->fields.header_texts, span_of(text)) : status;
}

wj_status wj_request_add_name_expression(wj_request *request, const char *expression)
{
    wj_status status = admit(request, FOR_COMPILE, "a name expression", expression);
    return status == WJ_OK ? push(request, &request->fields.name_expressions, span_of(expression))
                           : status;
}

wj_status wj_request_add_output(wj_request *request, wj_output output)
{
    if (!request)
        return WJ_ERROR_MEMORY;
    if ((unsigned)output >= OUTPUT_COUNT)
        return fail(request, WJ_ERROR_USAGE, "the kind of output", "is unknown");
    request->fields.outputs |= 1U << output;
    return WJ_OK;
}

wj_status wj_request_add_tool(wj_request *request, wj_tool tool)
{
    wj_status status = admit(request, FOR_COMPILE, "a source tool", "");
    if (status == WJ_OK && (unsigned)tool >= TOOL_COUNT)
        return fail(request, WJ_ERROR_USAGE, "the source tool", "is unknown");
    if (status == WJ_OK)
        request->fields.tools |= 1U << tool;
    return status;
}

wj_status wj_request_set_view(wj_request *request, wj_view view)
{
    wj_status status = admit(request, FOR_COMPILE, "a view", "");
    if (status == WJ_OK && (unsigned)view >= VIEW_COUNT)
        return fail(request, WJ_ERROR_USAGE, "the view", "is unknown");
    if (status == WJ_OK)
        request->fields.view = (enum source_view)view;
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

/* A failure stays in the copy, to be reported when the link is submitted. */
static wj_request *copy_unit(const wj_request *unit)
{
    wj_request *copy = create(false);
    if (!copy)
        return NULL;
    copy->status = unit->status;
    copy->error = unit->error;
    copy->fields = unit->fields;
    if (!request_keep(&copy->fields, copy->arena))
        out_of_memory(copy);
    keep(copy, unit->arch, &copy->arch);
    return copy;
}

wj_status wj_request_add_unit(wj_request *request, const wj_request *unit)
{
    wj_status status = admit(request, FOR_LINK, "a unit", "");
    if (status != WJ_OK)
        return status;
    if (unit && unit->fields.links)
        return fail(request, WJ_ERROR_USAGE, "a unit", "must be a compile, not a link");
    wj_request *copy = unit ? copy_unit(unit) : NULL;
    return copy ? push_input(request, NULL, (struct span){0}, copy) : out_of_memory(request);
}
