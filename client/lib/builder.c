#include "client/lib/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/outcome.h"

enum { ARENA_CHUNK = 1024 };

struct wj_request {
    msgpack_zone *arena; /* holds every string */
    const struct compiler *compiler;
    struct span name;
    struct span source;
    struct span arch_option;
    struct span library;
    /* Arrays of struct span. */
    struct buffer options;
    struct buffer header_names;
    struct buffer header_texts;
    struct buffer name_expressions;
    unsigned outputs;

    wj_status status; /* of the first call that failed */
    struct error error;
};

/* The option that makes the compiler produce an output, in its short and its long spelling. */
static const char *const enabling_options[OUTPUT_COUNT][2] = {
    [OUTPUT_LTOIR] = {"-dlto", "--dlink-time-opt"},
    [OUTPUT_OPTIXIR] = {"-optix-ir", "--optix-ir"},
};

static wj_status fail(wj_request *request, wj_status status, const struct error *error)
{
    if (request->status == WJ_OK) {
        request->status = status;
        request->error = *error;
    }
    return status;
}

static wj_status out_of_memory(wj_request *request)
{
    return fail(request, WJ_ERROR_MEMORY, &(struct error){ERROR_SERVICE, "out of memory"});
}

/* Sets `out` to a copy of the parts, joined. `parts[required]` must not be NULL; the others may. */
static wj_status keep(wj_request *request, const char *what, const char *const parts[4],
                      size_t required, struct span *out)
{
    if (!request)
        return WJ_ERROR_MEMORY;
    if (!parts[required]) {
        struct error error;
        error_set(&error, ERROR_INVALID, "the %s is NULL", what);
        return fail(request, WJ_ERROR_USAGE, &error);
    }
    size_t size = 0;
    for (size_t i = 0; i < 4; i++)
        size += span_of(parts[i]).size;
    char *copy = msgpack_zone_malloc_no_align(request->arena, size + 1);
    if (!copy)
        return out_of_memory(request);
    *out = (struct span){copy, size};
    for (size_t i = 0; i < 4; i++)
        copy = stpcpy(copy, parts[i] ? parts[i] : "");
    return WJ_OK;
}

static wj_status keep_text(wj_request *request, const char *what, const char *text,
                           struct span *out)
{
    return keep(request, what, (const char *[4]){text}, 0, out);
}

static wj_status push(wj_request *request, struct buffer *list, struct span item)
{
    buffer_append(list, &item, sizeof item);
    return list->failed ? out_of_memory(request) : WJ_OK;
}

static struct spans list_of(const struct buffer *list)
{
    return (struct spans){(struct span *)(void *)list->data, list->size / sizeof(struct span)};
}

wj_request *wj_request_new(const char *name, const char *source)
{
    wj_request *request = calloc(1, sizeof *request);
    if (request)
        request->arena = msgpack_zone_new(ARENA_CHUNK);
    if (!request || !request->arena) {
        free(request);
        return NULL;
    }
    request->compiler = &compilers[COMPILER_NVRTC];
    if (name)
        keep_text(request, "name", name, &request->name);
    keep_text(request, "source", source, &request->source);
    return request;
}

void wj_request_free(wj_request *request)
{
    if (!request)
        return;
    msgpack_zone_free(request->arena);
    buffer_free(&request->options);
    buffer_free(&request->header_names);
    buffer_free(&request->header_texts);
    buffer_free(&request->name_expressions);
    free(request);
}

wj_status wj_request_set_arch(wj_request *request, const char *arch)
{
    if (!request)
        return WJ_ERROR_MEMORY;
    const struct compiler *compiler = arch ? compiler_for_target(arch) : request->compiler;
    if (!compiler) {
        struct error error;
        error_set(&error, ERROR_INVALID,
                  "unknown target %s; expected one such as sm_90 or compute_90", arch);
        return fail(request, WJ_ERROR_USAGE, &error);
    }
    request->compiler = compiler;
    return keep(request, "target", (const char *[4]){compiler->target_option, arch}, 1,
                &request->arch_option);
}

wj_status wj_request_set_library(wj_request *request, const char *path)
{
    return request ? keep_text(request, "library", path, &request->library) : WJ_ERROR_MEMORY;
}

static wj_status add_option(wj_request *request, const char *what, const char *const parts[4])
{
    struct span option;
    wj_status status = keep(request, what, parts, 1, &option);
    return status == WJ_OK ? push(request, &request->options, option) : status;
}

wj_status wj_request_add_option(wj_request *request, const char *option)
{
    return add_option(request, "option", (const char *[4]){NULL, option});
}

wj_status wj_request_add_define(wj_request *request, const char *name, const char *value)
{
    return add_option(request, "macro name",
                      (const char *[4]){"-D", name, value ? "=" : "", value});
}

wj_status wj_request_add_include_path(wj_request *request, const char *directory)
{
    return add_option(request, "include path", (const char *[4]){"-I", directory});
}

wj_status wj_request_add_header(wj_request *request, const char *name, const char *text)
{
    struct span kept_name;
    struct span kept_text;
    wj_status status = keep_text(request, "header name", name, &kept_name);
    if (status == WJ_OK)
        status = keep_text(request, "header text", text, &kept_text);
    if (status == WJ_OK)
        status = push(request, &request->header_names, kept_name);
    return status == WJ_OK ? push(request, &request->header_texts, kept_text) : status;
}

wj_status wj_request_add_name_expression(wj_request *request, const char *expression)
{
    struct span kept;
    wj_status status = keep_text(request, "name expression", expression, &kept);
    return status == WJ_OK ? push(request, &request->name_expressions, kept) : status;
}

wj_status wj_request_add_output(wj_request *request, wj_output output)
{
    if (!request)
        return WJ_ERROR_MEMORY;
    if ((unsigned)output >= OUTPUT_COUNT)
        return fail(request, WJ_ERROR_USAGE,
                    &(struct error){ERROR_INVALID, "unknown kind of output"});
    request->outputs |= 1U << output;
    return WJ_OK;
}

static bool has_option(struct spans options, const char *const spellings[2])
{
    for (size_t i = 0; i < options.count; i++)
        if (span_is(options.items[i], spellings[0]) || span_is(options.items[i], spellings[1]))
            return true;
    return false;
}

/* The target, then what the outputs need, then the caller's own. */
static void gather_options(const wj_request *request, struct buffer *list)
{
    if (request->arch_option.data)
        buffer_append(list, &request->arch_option, sizeof(struct span));
    for (unsigned kind = 0; kind < OUTPUT_COUNT; kind++) {
        struct span option = span_of(enabling_options[kind][0]);
        if ((request->outputs & 1U << kind) && option.data &&
            !has_option(list_of(&request->options), enabling_options[kind]))
            buffer_append(list, &option, sizeof option);
    }
    buffer_append(list, request->options.data, request->options.size);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(((const struct span *)a)->data, ((const struct span *)b)->data);
}

static void gather_variables(const struct compiler *compiler, struct buffer *list)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (compiler_reads_variable(compiler, *entry))
            buffer_append(list, &(struct span){*entry, strlen(*entry)}, sizeof(struct span));
    if (list->size)
        qsort(list->data, list_of(list).count, sizeof(struct span), by_text);
}

wj_status builder_encode(const wj_request *request, uint64_t id, struct located *located,
                         struct writer *writer, bool *homeless, struct error *error)
{
    if (request->status != WJ_OK) {
        *error = request->error;
        return request->status;
    }
    const struct compiler *compiler = request->compiler;
    located += compiler->id;
    if (!locate_library(compiler, request->library.data, located, error)) {
        outcome_advise(compiler, error);
        return WJ_ERROR_TOOLCHAIN;
    }
    char cwd[PATH_MAX];
    *homeless = !getcwd(cwd, sizeof cwd) || cwd[0] != '/';
    struct buffer options = {0};
    struct buffer variables = {0};
    gather_options(request, &options);
    gather_variables(compiler, &variables);

    frame_begin(writer, "compile", id, REQUEST_FIELDS);
    request_put(writer, &(struct request){
                            .toolchain = {compiler, span_of(located->path),
                                          span_of(getenv("LD_LIBRARY_PATH")), list_of(&variables)},
                            .cwd = span_of(*homeless ? "/proc/self/cwd" : cwd),
                            .pwd = span_of(getenv("PWD")),
                            .name = request->name,
                            .source = request->source,
                            .header_names = list_of(&request->header_names),
                            .header_texts = list_of(&request->header_texts),
                            .options = list_of(&options),
                            .name_expressions = list_of(&request->name_expressions),
                            .outputs = request->outputs,
                        });
    writer->bytes.failed |= options.failed || variables.failed;
    buffer_free(&options);
    buffer_free(&variables);
    if (frame_end(writer, error))
        return WJ_OK;
    return writer->bytes.failed ? WJ_ERROR_MEMORY : WJ_ERROR_USAGE;
}
