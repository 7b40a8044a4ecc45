#include "client/lib/builder.h"

#include <stdlib.h>

_Static_assert((int)WJ_TOOL_HIPIFY == TOOL_HIPIFY && (int)WJ_VIEW_KERNELS == VIEW_KERNELS,
               "the public enums mirror the protocol's");

enum { ARENA_CHUNK = 1024 };

/* The kind of request that a public call applies to. */
enum use { FOR_ANY, FOR_COMPILE, FOR_LINK };

/* Returns `status`. If this is the request's first failure, also stores the status and the message
 * "`what` `fault`", to be reported when the request is submitted. */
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

/* The checks that every public call makes: `request` exists and is of the right kind, and
 * `argument` is not NULL. `what` names the argument in messages. */
static wj_status check_call(wj_request *request, enum use use, const char *what,
                            const void *argument)
{
    if (!request)
        return WJ_ERROR_MEMORY;
    if (use == FOR_COMPILE && request->fields.links)
        return fail(request, WJ_ERROR_USAGE, what, "has no place in a link");
    if (use == FOR_LINK && !request->fields.links)
        return fail(request, WJ_ERROR_USAGE, what, "is only for a link");
    if (!argument)
        return fail(request, WJ_ERROR_USAGE, what, "is NULL");
    return WJ_OK;
}

/* Like check_call(), but also refuses empty text. A bare "-I" or "-D" would swallow the next
 * option. */
static wj_status check_text(wj_request *request, enum use use, const char *what, const char *text)
{
    wj_status status = check_call(request, use, what, text);
    if (status == WJ_OK && !*text)
        return fail(request, WJ_ERROR_USAGE, what, "is empty");
    return status;
}

/* Copies `bytes` into the request's arena, and sets `out` to the copy. Does nothing if `bytes` is
 * absent. */
static wj_status copy_span(wj_request *request, struct span bytes, struct span *out)
{
    if (bytes.data && !arena_join(request->arena, JOINED(bytes), out))
        return out_of_memory(request);
    return WJ_OK;
}

/* Appends the concatenation of `parts` to `list`. */
static wj_status push_joined(wj_request *request, struct spans *list,
                             const struct span parts[JOINED_PARTS])
{
    struct span item;
    if (!arena_join(request->arena, parts, &item) || !arena_add(request->arena, list, item))
        return out_of_memory(request);
    return WJ_OK;
}

static wj_status push_copy(wj_request *request, struct spans *list, const char *text)
{
    return push_joined(request, list, JOINED(span_of(text)));
}

static wj_request *create_request(bool links)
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
    wj_request *request = create_request(false);
    struct span text = span_of(source);
    if (request && text.size > SOURCE_LIMIT) {
        fail(request, WJ_ERROR_USAGE, "the source", SOURCE_TOO_LONG);
    } else if (check_call(request, FOR_ANY, "the source", source) == WJ_OK) {
        copy_span(request, span_of(name), &request->fields.name);
        copy_span(request, text, &request->fields.source);
    }
    return request;
}

wj_request *wj_request_new_link(void)
{
    return create_request(true);
}

void wj_request_free(wj_request *request)
{
    if (!request)
        return;
    ARRAY_FOREACH (struct input, input, &request->inputs)
        wj_request_free(input->unit);
    ARRAY_FREE(&request->inputs);
    msgpack_zone_free(request->arena);
    free(request);
}

wj_status wj_request_set_arch(wj_request *request, const char *arch)
{
    wj_status status = check_text(request, FOR_ANY, "the target", arch);
    if (status != WJ_OK)
        return status;
    if (!compiler_for_target(arch)) {
        struct error what;
        error_set(&what, ERROR_INVALID, "unknown target %s;", arch);
        return fail(request, WJ_ERROR_USAGE, what.text,
                    "expected one such as sm_90, compute_90 or gfx90a");
    }
    return copy_span(request, span_of(arch), &request->arch);
}

wj_status wj_request_set_compiler(wj_request *request, const char *name)
{
    wj_status status = check_text(request, FOR_ANY, "the compiler", name);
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
    wj_status status = check_text(request, FOR_ANY, "the library", path);
    if (status != WJ_OK)
        return status;
    return copy_span(request, span_of(path), &request->fields.toolchain.library);
}

wj_status wj_request_add_option(wj_request *request, const char *option)
{
    wj_status status = check_call(request, FOR_ANY, "an option", option);
    if (status != WJ_OK)
        return status;
    return push_copy(request, &request->fields.options, option);
}

wj_status wj_request_add_define(wj_request *request, const char *name, const char *value)
{
    wj_status status = check_text(request, FOR_COMPILE, "a macro's name", name);
    if (status != WJ_OK)
        return status;
    struct span parts[JOINED_PARTS] = {span_of("-D"), span_of(name)};
    if (value) {
        parts[2] = span_of("=");
        parts[3] = span_of(value);
    }
    return push_joined(request, &request->fields.options, parts);
}

wj_status wj_request_add_include_path(wj_request *request, const char *directory)
{
    wj_status status = check_text(request, FOR_COMPILE, "an include path", directory);
    if (status != WJ_OK)
        return status;
    return push_joined(request, &request->fields.options,
                       JOINED(span_of("-I"), span_of(directory)));
}

wj_status wj_request_add_header(wj_request *request, const char *name, const char *text)
{
    wj_status status = check_call(request, FOR_COMPILE, "a header's name", name);
    if (status == WJ_OK)
        status = check_call(request, FOR_COMPILE, "a header's text", text);
    if (status == WJ_OK)
        status = push_copy(request, &request->fields.header_names, name);
    if (status == WJ_OK)
        status = push_copy(request, &request->fields.header_texts, text);
    return status;
}

wj_status wj_request_add_name_expression(wj_request *request, const char *expression)
{
    wj_status status = check_call(request, FOR_COMPILE, "a name expression", expression);
    if (status != WJ_OK)
        return status;
    return push_copy(request, &request->fields.name_expressions, expression);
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
    wj_status status = check_call(request, FOR_COMPILE, "a source tool", "");
    if (status == WJ_OK && (unsigned)tool >= TOOL_COUNT)
        return fail(request, WJ_ERROR_USAGE, "the source tool", "is unknown");
    if (status == WJ_OK)
        request->fields.tools |= 1U << tool;
    return status;
}

wj_status wj_request_set_view(wj_request *request, wj_view view)
{
    wj_status status = check_call(request, FOR_COMPILE, "a view", "");
    if (status == WJ_OK && (unsigned)view >= VIEW_COUNT)
        return fail(request, WJ_ERROR_USAGE, "the view", "is unknown");
    if (status == WJ_OK)
        request->fields.view = (enum source_view)view;
    return status;
}

wj_status wj_request_set_lto(wj_request *request, int enabled)
{
    wj_status status = check_call(request, FOR_LINK, "LTO", "");
    if (status == WJ_OK)
        request->lto = enabled;
    return status;
}

/* Appends an input to a link. Takes ownership of `unit`, which may be NULL, even on failure. */
static wj_status push_input(wj_request *request, const char *name, struct span data,
                            wj_request *unit)
{
    struct input input = {.unit = unit};
    if (copy_span(request, span_of(name), &input.name) == WJ_OK &&
        copy_span(request, data, &input.data) == WJ_OK) {
        ARRAY_PUSH(&request->inputs, input);
        if (!request->inputs.failed)
            return WJ_OK;
    }
    wj_request_free(unit);
    return out_of_memory(request);
}

wj_status wj_request_add_input(wj_request *request, const char *name, const void *data, size_t size)
{
    wj_status status = check_call(request, FOR_LINK, "an input", data);
    if (status != WJ_OK)
        return status;
    return push_input(request, name, (struct span){data, size}, NULL);
}

wj_status wj_request_add_input_file(wj_request *request, const char *path)
{
    wj_status status = check_text(request, FOR_LINK, "an input's path", path);
    if (status != WJ_OK)
        return status;
    return push_input(request, path, (struct span){0}, NULL);
}

/* Returns a deep copy of a compile request, or NULL if memory runs out at once. Any other failure
 * is stored in the copy, and is reported when the link is submitted. */
static wj_request *copy_unit(const wj_request *unit)
{
    wj_request *copy = create_request(false);
    if (!copy)
        return NULL;
    copy->status = unit->status;
    copy->error = unit->error;
    copy->fields = unit->fields;
    if (!request_keep(&copy->fields, copy->arena))
        out_of_memory(copy);
    copy_span(copy, unit->arch, &copy->arch);
    return copy;
}

wj_status wj_request_add_unit(wj_request *request, const wj_request *unit)
{
    wj_status status = check_call(request, FOR_LINK, "a unit", "");
    if (status != WJ_OK)
        return status;
    if (!unit)
        return out_of_memory(request);
    if (unit->fields.links)
        return fail(request, WJ_ERROR_USAGE, "a unit", "must be a compile, not a link");
    wj_request *copy = copy_unit(unit);
    if (!copy)
        return out_of_memory(request);
    return push_input(request, NULL, (struct span){0}, copy);
}
