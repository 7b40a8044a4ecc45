#include "protocol/request.h"

#include <limits.h>

void request_put(struct writer *writer, const struct request *request)
{
    put_word(put_key(writer, "compiler"), request->toolchain.compiler->name);
    put_bytes(put_key(writer, "library"), request->toolchain.library);
    put_bytes(put_key(writer, "loader_path"), request->toolchain.loader_path);
    put_list(put_key(writer, "environment"), request->toolchain.environment);
    put_bytes(put_key(writer, "cwd"), request->cwd);
    put_bytes(put_key(writer, "pwd"), request->pwd);
    put_bytes(put_key(writer, "name"), request->name);
    put_bytes(put_key(writer, "source"), request->source);
    put_list(put_key(writer, "header_names"), request->header_names);
    put_list(put_key(writer, "header_texts"), request->header_texts);
    put_list(put_key(writer, "options"), request->options);
    put_list(put_key(writer, "name_expressions"), request->name_expressions);
    outputs_put(put_key(writer, "outputs"), request->outputs);
}

struct reader {
    struct document *document;
    wire_value map;
    struct error *error;
};

static bool reject(const struct reader *reader, const char *field, const char *fault)
{
    return error_set(reader->error, ERROR_INVALID, "bad request: \"%s\" %s", field, fault);
}

/* Compilers take C strings, so a NUL would hide the rest of the text from them. */
static bool check_text(const struct reader *reader, const char *field, struct span text)
{
    return !text.size || !memchr(text.data, '\0', text.size) ||
           reject(reader, field, "holds a NUL byte");
}

static bool read_text(const struct reader *reader, const char *field, struct span *text)
{
    wire_value given = get_field(reader->map, field);
    *text = get_bytes(given);
    if (given && !text->data)
        return reject(reader, field, "is not a string");
    return check_text(reader, field, *text);
}

static bool read_path(const struct reader *reader, const char *field, struct span *path)
{
    if (!read_text(reader, field, path))
        return false;
    return (span_starts(*path, span_of("/")) && path->size < PATH_MAX) ||
           reject(reader, field, "is not an absolute path");
}

static bool read_list(const struct reader *reader, const char *field, struct spans *list)
{
    wire_value given = get_field(reader->map, field);
    if (get_count(given) > REQUEST_LIST_LIMIT)
        return reject(reader, field, "has more than the limit of 65536 items");
    if (!get_list(reader->document, given, list))
        return reject(reader, field, "is not an array of strings");
    for (size_t i = 0; i < list->count; i++)
        if (!check_text(reader, field, list->items[i]))
            return false;
    return true;
}

static bool read_toolchain(const struct reader *reader, struct toolchain_spec *spec)
{
    spec->compiler = compiler_named(get_bytes(get_field(reader->map, "compiler")));
    if (!spec->compiler)
        return error_set(reader->error, ERROR_HANDBACK, "the request names no compiler known here");
    return read_path(reader, "library", &spec->library) &&
           read_text(reader, "loader_path", &spec->loader_path) &&
           read_list(reader, "environment", &spec->environment);
}

bool request_get(struct request *request, struct document *document, wire_value map,
                 struct error *error)
{
    const struct reader reader = {document, map, error};
    *request = (struct request){0};
    if (!read_toolchain(&reader, &request->toolchain) ||
        !read_path(&reader, "cwd", &request->cwd) || !read_text(&reader, "pwd", &request->pwd) ||
        !read_text(&reader, "name", &request->name) ||
        !read_text(&reader, "source", &request->source) ||
        !read_list(&reader, "header_names", &request->header_names) ||
        !read_list(&reader, "header_texts", &request->header_texts) ||
        !read_list(&reader, "options", &request->options) ||
        !read_list(&reader, "name_expressions", &request->name_expressions))
        return false;
    if (!request->source.data)
        return reject(&reader, "source", "is missing");
    if (request->header_names.count != request->header_texts.count)
        return reject(&reader, "header_texts", "is not as long as \"header_names\"");
    request->outputs = outputs_get(get_field(map, "outputs"));
    request->traits = compiler_traits(request->toolchain.compiler, request->options,
                                      request->toolchain.environment);
    return true;
}

bool request_next_option(const struct request *request, size_t *index)
{
    bool dropping = (request->traits & (TRAIT_DROPPED | TRAIT_BYPASS)) == TRAIT_DROPPED;
    size_t width;
    while (dropping && *index < request->options.count &&
           (compiler_option_traits(request->toolchain.compiler, request->options, *index, &width) &
            TRAIT_DROPPED))
        *index += width;
    return *index < request->options.count;
}

struct span request_title(const struct request *request)
{
    return request->name.size ? request->name : span_of("(unnamed)");
}
