#include "protocol/request.h"

#include "common/address.h"
#include "common/files.h"

enum { COMMON_FIELDS = 10, SOURCE_FIELDS = 8, SHARING_FIELDS = 4 };

static void put_common(struct writer *writer, const struct request *request)
{
    put_word(put_key(writer, "compiler"), request->toolchain.compiler->name);
    put_bytes(put_key(writer, "library"), request->toolchain.library);
    put_list(put_key(writer, "companions"), request->toolchain.companions);
    put_bytes(put_key(writer, "loader_path"), request->toolchain.loader_path);
    put_list(put_key(writer, "environment"), request->toolchain.environment);
    put_bytes(put_key(writer, "cwd"), request->cwd);
    put_bytes(put_key(writer, "pwd"), request->pwd);
    put_bytes(put_key(writer, "time_zone"), request->time_zone);
    put_list(put_key(writer, "options"), request->options);
    outputs_put(put_key(writer, "outputs"), request->outputs);
}

static void put_compile(struct writer *writer, const struct request *request)
{
    put_common(writer, request);
    put_bytes(put_key(writer, "name"),
              request->scratch_name.data ? request->scratch_name : request->name);
    put_bool(put_key(writer, "scratch"), request->scratch_name.data);
    put_bytes(put_key(writer, "source"), request->source);
    put_list(put_key(writer, "header_names"), request->header_names);
    put_list(put_key(writer, "header_texts"), request->header_texts);
    put_list(put_key(writer, "name_expressions"), request->name_expressions);
    tools_put(put_key(writer, "tools"), request->tools);
    put_word(put_key(writer, "view"), view_name(request->view));
}

static void put_input(struct writer *writer, const struct link_input *input)
{
    put_map(writer, input->unit ? 1 : 2);
    if (input->unit) {
        put_map(put_key(writer, "compile"), COMMON_FIELDS + SOURCE_FIELDS);
        put_compile(writer, input->unit);
    } else {
        put_bytes(put_key(writer, "name"), input->name);
        put_bytes(put_key(writer, "data"), input->data);
    }
}

static void begin(struct writer *writer, const char *type, uint64_t id, size_t fields,
                  const struct sharing *sharing)
{
    bool shares = sharing->bundles.count || sharing->remote.size || sharing->background;
    frame_begin(writer, type, id, COMMON_FIELDS + fields + (shares ? SHARING_FIELDS : 0));
    if (!shares)
        return;
    put_list(put_key(writer, "bundles"), sharing->bundles);
    put_bytes(put_key(writer, "remote"), sharing->remote);
    put_bool(put_key(writer, "remote_read_only"), sharing->read_only);
    put_bool(put_key(writer, "background"), sharing->background);
}

void request_put(struct writer *writer, uint64_t id, const struct request *request)
{
    if (!request->links) {
        begin(writer, "compile", id, SOURCE_FIELDS, &request->sharing);
        put_compile(writer, request);
        return;
    }
    begin(writer, "link", id, 1, &request->sharing);
    put_common(writer, request);
    put_array(put_key(writer, "inputs"), request->input_count);
    for (size_t i = 0; i < request->input_count; i++)
        put_input(writer, &request->inputs[i]);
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

static bool read_paths(const struct reader *reader, const char *field, struct spans *paths)
{
    if (!read_list(reader, field, paths))
        return false;
    for (size_t i = 0; i < paths->count; i++)
        if (!span_starts(paths->items[i], span_of("/")))
            return reject(reader, field, "has a path that is not absolute");
    return true;
}

static bool read_toolchain(const struct reader *reader, struct toolchain_spec *spec)
{
    spec->compiler = compiler_named(get_bytes(get_field(reader->map, "compiler")));
    if (!spec->compiler)
        return error_set(reader->error, ERROR_HANDBACK, "the request names no compiler known here");
    return read_path(reader, "library", &spec->library) &&
           read_paths(reader, "companions", &spec->companions) &&
           read_text(reader, "loader_path", &spec->loader_path) &&
           read_list(reader, "environment", &spec->environment);
}

static bool read_common(const struct reader *reader, struct request *request, bool links)
{
    *request = (struct request){.links = links};
    if (!read_toolchain(reader, &request->toolchain) || !read_path(reader, "cwd", &request->cwd) ||
        !read_text(reader, "pwd", &request->pwd) ||
        !read_text(reader, "time_zone", &request->time_zone) ||
        !read_list(reader, "options", &request->options))
        return false;
    const struct compiler *compiler = request->toolchain.compiler;
    request->outputs = outputs_get(get_field(reader->map, "outputs"));
    request->traits = compiler_traits(compiler, request->options, request->toolchain.environment);
    return (links ? compiler->linker == compiler->id : compiler->compiles) ||
           reject(reader, "compiler", links ? "is no linker" : "is only a linker");
}

static void *allocate(const struct reader *reader, size_t size)
{
    void *memory = msgpack_zone_malloc(reader->document->zone, size);
    if (!memory)
        error_set(reader->error, ERROR_SERVICE, "out of memory");
    return memory;
}

static bool move_to_scratch(const struct reader *reader, struct request *request)
{
    struct span base = path_base(request->name);
    char *name = allocate(reader, sizeof SCRATCH_DIRECTORY + base.size);
    if (!name)
        return false;
    memcpy(stpcpy(name, SCRATCH_DIRECTORY), base.data, base.size);
    request->scratch_name = request->name;
    request->name = (struct span){name, strlen(SCRATCH_DIRECTORY) + base.size};
    return true;
}

static bool read_compile(const struct reader *reader, struct request *request)
{
    if (!read_common(reader, request, false) || !read_text(reader, "name", &request->name) ||
        !read_text(reader, "source", &request->source) ||
        !read_list(reader, "header_names", &request->header_names) ||
        !read_list(reader, "header_texts", &request->header_texts) ||
        !read_list(reader, "name_expressions", &request->name_expressions) ||
        !tools_get(get_field(reader->map, "tools"), &request->tools, reader->error) ||
        !view_get(get_field(reader->map, "view"), &request->view, reader->error))
        return false;
    if (request->view)
        request->traits |= TRAIT_NO_PCH;
    if (!request->source.data || request->source.size > SOURCE_LIMIT)
        return reject(reader, "source", request->source.data ? SOURCE_TOO_LONG : "is missing");
    if (get_bool(get_field(reader->map, "scratch")) && request->name.data &&
        !move_to_scratch(reader, request))
        return false;
    return request->header_names.count == request->header_texts.count ||
           reject(reader, "header_texts", "is not as long as \"header_names\"");
}

static bool read_input(const struct reader *reader, struct link_input *input)
{
    const struct reader unit = {reader->document, get_field(reader->map, "compile"), reader->error};
    *input = (struct link_input){.data = get_bytes(get_field(reader->map, "data"))};
    if (!unit.map)
        return read_text(reader, "name", &input->name) &&
               (input->data.data ||
                reject(reader, "inputs", "has one with no \"data\" or \"compile\""));
    input->unit = allocate(reader, sizeof *input->unit);
    if (!input->unit || !read_compile(&unit, input->unit))
        return false;
    if (input->unit->scratch_name.data || input->unit->view)
        return reject(reader, input->unit->view ? "view" : "scratch",
                      "is not for the units of a link");
    input->unit->outputs = OUTPUTS_FIRST;
    input->name = request_title(input->unit);
    return true;
}

static bool read_link(const struct reader *reader, struct request *request)
{
    wire_value inputs = get_field(reader->map, "inputs");
    size_t count = get_count(inputs);
    if (!read_common(reader, request, true))
        return false;
    if (!count || count > REQUEST_LIST_LIMIT)
        return reject(reader, "inputs",
                      count ? "has more than the limit of 65536 items" : "is empty");
    request->inputs = allocate(reader, count * sizeof *request->inputs);
    for (; request->inputs && request->input_count < count; request->input_count++) {
        struct reader item = {reader->document, get_item(inputs, request->input_count),
                              reader->error};
        if (!read_input(&item, &request->inputs[request->input_count]))
            return false;
    }
    return request->inputs;
}

static bool read_sharing(const struct reader *reader, struct request *request)
{
    struct sharing *sharing = &request->sharing;
    if (!read_paths(reader, "bundles", &sharing->bundles) ||
        !read_text(reader, "remote", &sharing->remote) ||
        (sharing->remote.size &&
         !address_parse(&(struct address){0}, sharing->remote, reader->error)))
        return false;
    sharing->read_only = get_bool(get_field(reader->map, "remote_read_only"));
    sharing->background = get_bool(get_field(reader->map, "background"));
    for (size_t i = 0; i < request->input_count; i++)
        if (request->inputs[i].unit)
            request->inputs[i].unit->sharing = *sharing;
    return true;
}

bool request_get(struct request *request, struct frame *frame, struct error *error)
{
    const struct reader reader = {&frame->document, frame->body, error};
    return (span_is(frame->type, "link") ? read_link(&reader, request)
                                         : read_compile(&reader, request)) &&
           read_sharing(&reader, request);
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
    struct span name = request->links ? request->inputs[0].name : request->name;
    return name.size ? name : span_of("(unnamed)");
}

bool request_has_units(const struct request *request)
{
    for (size_t i = 0; i < request->input_count; i++)
        if (request->inputs[i].unit)
            return true;
    return false;
}
