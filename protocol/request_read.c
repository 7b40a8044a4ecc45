/* Reads a request from a frame, and checks every field. The frame may come from a client of another
 * release, or from a recording, so nothing in the frame is trusted. request.h has the table of
 * fields, and declares the public functions. */
#include "common/files.h"
#include "common/key_file.h"
#include "common/remote_address.h"
#include "protocol/request.h"

struct reader {
    struct document *document;
    wire_value map;
    struct error *error;
};

static bool reject(const struct reader *reader, const char *field, const char *fault)
{
    return error_set(reader->error, ERROR_INVALID, "bad request: \"%s\" %s", field, fault);
}

static void *allocate(const struct reader *reader, size_t size)
{
    void *memory = msgpack_zone_malloc(reader->document->zone, size);
    if (!memory)
        error_set(reader->error, ERROR_SERVICE, "out of memory");
    return memory;
}

/* Compilers take C strings, so a NUL would hide the rest of the text. */
static bool check_text(const struct reader *reader, const char *field, struct span text)
{
    if (text.size && memchr(text.data, '\0', text.size))
        return reject(reader, field, "holds a NUL byte");
    return true;
}

static bool check_count(const struct reader *reader, const char *field, wire_value given)
{
    if (get_count(given) > REQUEST_LIST_LIMIT)
        return reject(reader, field, "has more than the limit of 65536 items");
    return true;
}

static bool read_bytes(const struct reader *reader, const char *field, wire_value given,
                       struct span *bytes)
{
    *bytes = get_bytes(given);
    if (given && !bytes->data)
        return reject(reader, field, "is not a string");
    return true;
}

static bool read_text(const struct reader *reader, const char *field, wire_value given,
                      struct span *text)
{
    return read_bytes(reader, field, given, text) && check_text(reader, field, *text);
}

static bool read_path(const struct reader *reader, const char *field, wire_value given,
                      struct span *path)
{
    if (!read_text(reader, field, given, path))
        return false;
    if (!span_starts(*path, span_of("/")) || path->size >= PATH_MAX)
        return reject(reader, field, "is not an absolute path");
    return true;
}

static bool read_list(const struct reader *reader, const char *field, wire_value given,
                      struct spans *list)
{
    if (!check_count(reader, field, given))
        return false;
    if (!get_list(reader->document, given, list))
        return reject(reader, field, "is not an array of strings");
    for (size_t i = 0; i < list->count; i++)
        if (!check_text(reader, field, list->items[i]))
            return false;
    return true;
}

static bool read_paths(const struct reader *reader, const char *field, wire_value given,
                       struct spans *paths)
{
    if (!read_list(reader, field, given, paths))
        return false;
    for (size_t i = 0; i < paths->count; i++)
        if (!span_starts(paths->items[i], span_of("/")))
            return reject(reader, field, "has a path that is not absolute");
    return true;
}

static bool read_compiler(const struct reader *reader, wire_value given,
                          const struct compiler **compiler)
{
    *compiler = compiler_named(get_bytes(given));
    if (!*compiler)
        return error_set(reader->error, ERROR_HANDBACK, "the request names no compiler known here");
    return true;
}

static bool read_compile(const struct reader *reader, unsigned scopes, struct request *request);

/* Reads an input of a link, which is either ready-made data or a unit: a compile of its own. */
static bool read_input(const struct reader *reader, struct link_input *input)
{
    const struct reader unit = {reader->document, get_field(reader->map, "compile"), reader->error};
    *input = (struct link_input){.data = get_bytes(get_field(reader->map, "data"))};
    if (!unit.map) {
        if (!read_text(reader, "name", get_field(reader->map, "name"), &input->name))
            return false;
        if (!input->data.data)
            return reject(reader, "inputs", "has one with no \"data\" or \"compile\"");
        return true;
    }
    input->unit = allocate(reader, sizeof *input->unit);
    if (!input->unit || !read_compile(&unit, SCOPE_TOOLCHAIN | SCOPE_COMMON, input->unit))
        return false;
    if (!input->unit->toolchain.compiler->runner->is_in_public_api)
        return reject(reader, "compiler", "is not for the units of a link");
    if (input->unit->view)
        return reject(reader, "view", "is not for the units of a link");
    if (input->unit->scratch)
        return reject(reader, "scratch", "is not for the units of a link");
    input->unit->outputs = OUTPUTS_FIRST;
    input->name = request_title(input->unit);
    return true;
}

static bool read_inputs(const struct reader *reader, const char *field, wire_value given,
                        struct link_inputs *inputs)
{
    size_t count = get_count(given);
    if (!count)
        return true;
    if (!check_count(reader, field, given))
        return false;
    inputs->items = allocate(reader, count * sizeof *inputs->items);
    if (!inputs->items)
        return false;
    for (; inputs->count < count; inputs->count++) {
        struct reader item = {reader->document, get_item(given, inputs->count), reader->error};
        if (!read_input(&item, &inputs->items[inputs->count]))
            return false;
    }
    return true;
}

static bool read_field(const struct reader *reader, const struct field *field,
                       struct request *request)
{
    const char *name = field->name.data;
    wire_value given = get_named(reader->map, field->name);
    switch (field->type) {
    case FIELD_FLAG:
        FIELD_VALUE(FLAG, request, field) = get_bool(given);
        break;
    case FIELD_BYTES:
        return read_bytes(reader, name, given, &FIELD_VALUE(BYTES, request, field));
    case FIELD_TEXT:
        return read_text(reader, name, given, &FIELD_VALUE(TEXT, request, field));
    case FIELD_PATH:
        return read_path(reader, name, given, &FIELD_VALUE(PATH, request, field));
    case FIELD_LIST:
    case FIELD_OPTIONS:
        return read_list(reader, name, given, &FIELD_VALUE(LIST, request, field));
    case FIELD_PATHS:
        return read_paths(reader, name, given, &FIELD_VALUE(PATHS, request, field));
    case FIELD_COMPILER:
        return read_compiler(reader, given, &FIELD_VALUE(COMPILER, request, field));
    case FIELD_OUTPUTS:
        FIELD_VALUE(OUTPUTS, request, field) = outputs_get(given);
        break;
    case FIELD_TOOLS:
        return tools_get(given, &FIELD_VALUE(TOOLS, request, field), reader->error);
    case FIELD_VIEW:
        return view_get(given, &FIELD_VALUE(VIEW, request, field), reader->error);
    case FIELD_INPUTS:
        return read_inputs(reader, name, given, &FIELD_VALUE(INPUTS, request, field));
    }
    return true;
}

static bool is_field(struct span name)
{
    FOREACH_FIELD (field)
        if (span_equal(field->name, name))
            return true;
    return false;
}

/* "needs" lists the fields that affect the answer. A later release's client may need a field that
 * this release does not know, and skipping that field would give a wrong answer. */
static bool check_needs(const struct reader *reader)
{
    wire_value needs = get_field(reader->map, "needs");
    for (size_t i = 0; i < get_count(needs); i++) {
        struct span name = get_bytes(get_item(needs, i));
        if (!is_field(name))
            return error_set(reader->error, ERROR_HANDBACK, "warmjit %s knows no field \"%.*s\"",
                             WARMJIT_VERSION, SPAN_ARG(name));
    }
    return true;
}

static bool check_base_dirs(const struct reader *reader, struct spans bases)
{
    for (size_t i = 0; i < bases.count; i++) {
        struct span base = bases.items[i];
        if (base.size && (base.data[0] != '/' || base.data[base.size - 1] == '/'))
            return reject(reader, "base_dirs", "has one that is not absolute, or ends in a slash");
    }
    if (bases.count > BASE_DIR_LIMIT)
        return reject(reader, "base_dirs", "has more than the limit of 64 items");
    return true;
}

static bool read_fields(const struct reader *reader, unsigned scopes, struct request *request)
{
    *request = (struct request){.links = scopes & SCOPE_LINK};
    if (!check_needs(reader))
        return false;
    FOREACH_FIELD (field)
        if (field->scope & scopes && !read_field(reader, field, request))
            return false;
    request->traits = compiler_traits(request->toolchain.compiler, request->options,
                                      request->toolchain.environment);
    if (request->toolchain.compiler->runner->records_only_real_directory &&
        request->traits & TRAIT_LINES && request->pwd.size &&
        !span_equal(request->pwd, request->cwd))
        request->traits |= TRAIT_DIRECTORY;
    return check_base_dirs(reader, request->base_dirs);
}

/* ---- Checks that involve several fields. ---- */

/* Replaces the directory in the request's name with SCRATCH_DIRECTORY. */
static bool move_to_scratch(const struct reader *reader, struct request *request)
{
    struct span base = path_base(request->name);
    char *name = allocate(reader, sizeof SCRATCH_DIRECTORY + base.size);
    if (!name)
        return false;
    memcpy(stpcpy(name, SCRATCH_DIRECTORY), base.data, base.size);
    request->callers_name = request->name;
    request->name = (struct span){name, strlen(SCRATCH_DIRECTORY) + base.size};
    return true;
}

static bool read_compile(const struct reader *reader, unsigned scopes, struct request *request)
{
    if (!read_fields(reader, scopes | SCOPE_COMPILE, request))
        return false;
    const struct compiler *compiler = request->toolchain.compiler;
    if (!compiler->compiles)
        return reject(reader, "compiler", "is only a linker");
    if (!request->source.data)
        return reject(reader, "source", "is missing");
    if (!compiler->has_binary_source && !check_text(reader, "source", request->source))
        return false;
    if (request->output_paths.count && request->output_paths.count != SLOT_COUNT)
        return reject(reader, "output_paths", "does not have an item for each kind of output");
    if (request->source.size > SOURCE_LIMIT)
        return reject(reader, "source", SOURCE_TOO_LONG);
    if (request->header_names.count != request->header_texts.count)
        return reject(reader, "header_texts", "is not as long as \"header_names\"");
    if ((request->tools || request->view) && !compiler->takes_tools)
        return reject(reader, "compiler", "has no source tools or views");
    if (compiler->runner->takes_command_line && !request->name.size)
        return reject(reader, "name", "is missing");
    if (compiler->runner->takes_command_line && !request->command.size)
        return reject(reader, "command", "is missing");
    if (!request->name.data)
        request->scratch = false;
    if (request->scratch)
        return move_to_scratch(reader, request);
    return true;
}

static bool read_link(const struct reader *reader, unsigned scopes, struct request *request)
{
    if (!read_fields(reader, scopes | SCOPE_LINK, request))
        return false;
    if (request->toolchain.compiler->linker != request->toolchain.compiler)
        return reject(reader, "compiler", "is no linker");
    for (size_t i = 0; i < request->inputs.count; i++) {
        struct request *unit = request->inputs.items[i].unit;
        if (unit) {
            unit->sharing = request->sharing;
            unit->base_dirs = request->base_dirs;
        }
    }
    if (!request->inputs.count)
        return reject(reader, "inputs", "is empty");
    return true;
}

/* A later release's client may know a kind of store that this release does not. Such a request is
 * handed back, rather than refused. */
static bool check_store(const char *variable, struct span url, struct error *error)
{
    if (!url.size || store_address_check(variable, url, error))
        return true;
    if (remote_address_kind(url) == SHARED_STORE_COUNT)
        error->kind = ERROR_HANDBACK;
    return false;
}

bool sharing_check_keys(const struct sharing *sharing, struct error *error)
{
    if (sharing->trusted_keys.size % ED25519_KEY_SIZE ||
        (sharing->signing_key.size && sharing->signing_key.size != ED25519_KEY_SIZE))
        return error_set(error, ERROR_INVALID, "bad request: a key does not have 32 bytes");
    return true;
}

bool request_get(struct request *request, struct frame *frame, struct error *error)
{
    const struct reader reader = {&frame->document, frame->body, error};
    unsigned scopes = SCOPE_TOOLCHAIN | SCOPE_COMMON | SCOPE_SHARING;
    bool sound;
    if (span_starts(frame->type, span_of("link")))
        sound = read_link(&reader, scopes, request);
    else
        sound = read_compile(&reader, scopes, request);
    if (!sound)
        return false;
    const struct sharing *sharing = &request->sharing;
    if (sharing->home_store.size && sharing->home_store.data[0] != '/')
        return reject(&reader, "home_store", "is not an absolute path");
    return sharing_check_keys(sharing, error) &&
           check_store("WARMJIT_REMOTE", sharing->remote, error) &&
           check_store("WARMJIT_UPSTREAM", sharing->upstream, error);
}

bool toolchain_spec_get(struct toolchain_spec *spec, struct frame *frame, struct error *error)
{
    const struct reader reader = {&frame->document, frame->body, error};
    struct request request;
    bool sound = read_fields(&reader, SCOPE_TOOLCHAIN, &request);
    *spec = request.toolchain;
    return sound;
}
