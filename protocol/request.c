/* The table of a request's fields as data, and queries on a request. See request.h. */
#include "protocol/request.h"

#define X(type, c_type) SIZE_OF_FIELD_##type = sizeof(field_##type),
enum { FIELD_TYPES(X) };
#undef X

/* On the wire and in recordings, a field has the name of the struct member. The exception is
 * `uploaded_files`, whose stored name is "made". */
#define WIRE_NAME(name) __builtin_choose_expr(ROW_##name == ROW_uploaded_files, "made", #name)
#define ROW(scope, member, name, type, key, recording, label) \
    {{WIRE_NAME(name), sizeof WIRE_NAME(name) - 1},           \
     type,                                                    \
     scope,                                                   \
     key,                                                     \
     recording,                                               \
     offsetof(struct request, member),                        \
     SIZE_OF_##type,                                          \
     label},
#define TOOLCHAIN(name, type, key, recording, label) \
    ROW(SCOPE_TOOLCHAIN, toolchain.name, name, FIELD_##type, KEY_##key, RECORD_##recording, label)
#define COMMON(name, type, key, recording, label) \
    ROW(SCOPE_COMMON, name, name, FIELD_##type, KEY_##key, RECORD_##recording, label)
#define COMPILE(name, type, key, recording, label) \
    ROW(SCOPE_COMPILE, name, name, FIELD_##type, KEY_##key, RECORD_##recording, label)
#define LINK(name, type, key, recording, label) \
    ROW(SCOPE_LINK, name, name, FIELD_##type, KEY_##key, RECORD_##recording, label)
#define SHARING(name, type, key, recording, label) \
    ROW(SCOPE_SHARING, sharing.name, name, FIELD_##type, KEY_##key, RECORD_##recording, label)

const struct field request_fields[FIELD_COUNT] = {
    REQUEST_FIELDS(TOOLCHAIN, COMMON, COMPILE, LINK, SHARING)};

bool field_is_set(const struct field *field, const struct request *request)
{
    switch (field->type) {
    case FIELD_FLAG:
        return FIELD_VALUE(FLAG, request, field);
    case FIELD_BYTES:
    case FIELD_TEXT:
    case FIELD_PATH:
        return FIELD_VALUE(TEXT, request, field).data;
    case FIELD_LIST:
    case FIELD_PATHS:
    case FIELD_OPTIONS:
        return FIELD_VALUE(LIST, request, field).count;
    case FIELD_COMPILER:
        return FIELD_VALUE(COMPILER, request, field);
    case FIELD_OUTPUTS:
    case FIELD_TOOLS:
        return FIELD_VALUE(TOOLS, request, field);
    case FIELD_VIEW:
        return FIELD_VALUE(VIEW, request, field) != VIEW_NONE;
    case FIELD_INPUTS:
        return FIELD_VALUE(INPUTS, request, field).count;
    }
    return false;
}

static bool keep_list(struct spans *list, msgpack_zone *arena)
{
    struct spans borrowed = *list;
    *list = (struct spans){0};
    for (size_t i = 0; i < borrowed.count; i++) {
        struct span copy;
        if (!arena_join(arena, JOINED(borrowed.items[i]), &copy) || !arena_add(arena, list, copy))
            return false;
    }
    return true;
}

static bool keep_field(const struct field *field, struct request *request, msgpack_zone *arena)
{
    switch (field->type) {
    case FIELD_BYTES:
    case FIELD_TEXT:
    case FIELD_PATH:
        return arena_join(arena, JOINED(FIELD_VALUE(TEXT, request, field)),
                          &FIELD_VALUE(TEXT, request, field));
    case FIELD_LIST:
    case FIELD_PATHS:
    case FIELD_OPTIONS:
        return keep_list(&FIELD_VALUE(LIST, request, field), arena);
    case FIELD_FLAG:
    case FIELD_COMPILER:
    case FIELD_OUTPUTS:
    case FIELD_TOOLS:
    case FIELD_VIEW:
    case FIELD_INPUTS:
        break;
    }
    return true;
}

bool request_keep(struct request *request, msgpack_zone *arena)
{
    FOREACH_FIELD (field)
        if (field_is_set(field, request) && !keep_field(field, request, arena))
            return false;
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
    struct span name = request->name;
    if (request->links)
        name = request->inputs.items[0].name;
    if (!name.size)
        return span_of(UNNAMED);
    return name;
}

bool request_same_place(const struct request *a, const struct request *b)
{
    if (!span_equal(a->command, b->command) || !span_equal(a->real_name, b->real_name) ||
        (a->movable_source && !span_equal(a->name, b->name)))
        return false;
    if (!span_equal(a->cwd, b->cwd) || a->base_dirs.count != b->base_dirs.count)
        return false;
    for (size_t i = 0; i < a->base_dirs.count; i++)
        if (!span_equal(a->base_dirs.items[i], b->base_dirs.items[i]))
            return false;
    return true;
}

bool request_is_in_scratch(const struct request *request)
{
    return span_starts(request->real_name, span_of(SCRATCH_DIRECTORY));
}

bool request_has_real_outputs(const struct request *request)
{
    return request->output_paths.count &&
           !span_starts(request->output_paths.items[SLOT_OUTPUT], span_of(OUTPUT_STAND_IN));
}

bool request_has_units(const struct request *request)
{
    for (size_t i = 0; i < request->inputs.count; i++)
        if (request->inputs.items[i].unit)
            return true;
    return false;
}
