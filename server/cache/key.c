#include "server/cache/key.h"

#include <stdlib.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/base/builtin.h"
#include "server/manifest/base_dirs.h"
#include "server/manifest/spellings.h"

/* The one-letter tags with which format 1 of the key hashes each field. A field with no tag is
 * hashed after its name. */
static const char tags[FIELD_COUNT] = {
    [ROW_compiler] = 'c',     [ROW_environment] = 'e', [ROW_header_names] = 'h',
    [ROW_header_texts] = 't', [ROW_options] = 'o',     [ROW_cwd] = 'd',
    [ROW_pwd] = 'p',          [ROW_name] = 'n',        [ROW_name_expressions] = 'x',
};

static void add_value(struct hasher *hasher, const struct field *field,
                      const struct request *request)
{
    char tag = tags[field - request_fields];
    if (!tag)
        hasher_field(hasher, '+', field->name);
    switch (field->type) {
    case FIELD_BYTES:
    case FIELD_TEXT:
    case FIELD_PATH:
        hasher_field(hasher, tag, FIELD_VALUE(TEXT, request, field));
        break;
    case FIELD_LIST:
    case FIELD_PATHS:
        hasher_list(hasher, tag, FIELD_VALUE(LIST, request, field));
        break;
    case FIELD_OPTIONS:
        for (size_t i = 0; request_next_option(request, &i); i++)
            hasher_field(hasher, tag, request->options.items[i]);
        break;
    case FIELD_COMPILER:
        hasher_field(hasher, tag, span_of(FIELD_VALUE(COMPILER, request, field)->name));
        break;
    case FIELD_FLAG:
    case FIELD_OUTPUTS:
    case FIELD_TOOLS:
    case FIELD_VIEW:
        hasher_field(hasher, tag,
                     (struct span){(const char *)request + field->offset, field->size});
        break;
    case FIELD_INPUTS:
        abort(); /* a link's inputs are hashed by digest_of_inputs() */
    }
}

static struct digest digest_of_inputs(struct link_inputs inputs)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    for (size_t i = 0; i < inputs.count; i++) {
        hasher_field(&hasher, 'n', inputs.items[i].name);
        hasher_field(&hasher, 'd', inputs.items[i].data);
    }
    return hasher_end(&hasher);
}

static const struct request *portable_form(const struct request *request, msgpack_zone *arena)
{
    struct request portable = *request;
    if (!request_make_portable(&portable, arena))
        return NULL;
    struct request *kept = msgpack_zone_malloc(arena, sizeof *kept);
    if (!kept)
        out_of_memory();
    *kept = portable;
    return kept;
}

void key_hash_contents(struct keyed_request *keyed, msgpack_zone *arena)
{
    keyed->portable = portable_form(&keyed->request, arena);
    const struct request *request = key_subject(keyed);
    struct hasher headers;
    hasher_begin(&headers);
    FOREACH_FIELD (field)
        if (field->key == KEY_AS_HEADERS)
            add_value(&headers, field, request);
    keyed->headers = hasher_end(&headers);
    if (request->links)
        keyed->content = digest_of_inputs(request->inputs);
    else
        keyed->content = digest_of(request->source);
}

static void add_tools(struct hasher *hasher, const struct request *request)
{
    if (!request->tools && !request->view)
        return;
    const char choice[] = {(char)request->tools, (char)request->view};
    hasher_field(hasher, 'r', (struct span){choice, sizeof choice});
    hasher_field(hasher, 'b', span_of(builtins_id));
    /* The toolkit's headers are found from the library's path, which the toolchain's digest omits.
     */
    if (request->tools & 1U << TOOL_STD_HEADERS && request->toolchain.compiler->has_toolkit_headers)
        hasher_field(hasher, 'l', request->toolchain.library);
}

/* Some fields reach the key through a digest of the whole group. Such fields are neighbours in the
 * table, and the digest is added once, for the first. */
static void add_field(struct hasher *hasher, const struct field *field,
                      const struct keyed_request *keyed)
{
    const struct request *request = key_subject(keyed);
    bool first = field == request_fields || field[-1].key != field->key;
    switch (field->key) {
    case KEY_ALWAYS:
        add_value(hasher, field, request);
        break;
    case KEY_IF_SET:
        if (field_is_set(field, request))
            add_value(hasher, field, request);
        break;
    case KEY_IF_IN_CODE:
        if (request->traits & TRAIT_DIRECTORY)
            add_value(hasher, field, request);
        break;
    case KEY_AS_FILES:
        if (first)
            hasher_field(hasher, 'i', digest_span(&keyed->toolchain));
        break;
    case KEY_AS_HEADERS:
        if (first)
            hasher_field(hasher, 'h', digest_span(&keyed->headers));
        break;
    case KEY_AS_CONTENT:
        if (first)
            hasher_field(hasher, 's', digest_span(&keyed->content));
        break;
    case KEY_AS_TOOLS:
        if (first)
            add_tools(hasher, request);
        break;
    case KEY_AS_PATHS:
        if (keyed->portable)
            hasher_field(hasher, '+', field->name);
        break;
    case KEY_AS_NAME:
    case KEY_NEVER:
        break;
    }
}

/* Whether manifests answer for the field, in place of the key; see spellings.h. */
static bool is_left_to_manifests(const struct field *field, const struct request *request)
{
    unsigned spellings = spellings_outside_key(request);
    if (field == &request_fields[ROW_command])
        return spellings & PIN_COMMAND;
    if (field == &request_fields[ROW_name] || field == &request_fields[ROW_real_name])
        return spellings & PIN_SOURCE;
    return false;
}

void key_make(struct keyed_request *keyed)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'f', span_of(keyed->request.links ? "link 1" : "compile 1"));
    FOREACH_FIELD (field)
        if (!is_left_to_manifests(field, &keyed->request))
            add_field(&hasher, field, keyed);
    keyed->key = hasher_end(&hasher);
}

struct digest key_of_toolchain_spec(const struct request *request)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    /* What another release has stored about a toolchain may have another form, or be the product of
     * a fault that has since been fixed. */
    hasher_field(&hasher, 'r', span_of(WARMJIT_VERSION));
    FOREACH_FIELD (field)
        if (field->scope == SCOPE_TOOLCHAIN && field_is_set(field, request))
            add_value(&hasher, field, request);
    return hasher_end(&hasher);
}
