/* Writes a request as a "compile" or "link" frame, by looping over the table of fields in
 * request.h. request_read.c does the reverse. */
#include "protocol/request.h"

static void put_fields(struct writer *writer, const struct request *request, unsigned scopes);

static void put_input(struct writer *writer, const struct link_input *input)
{
    size_t outer = map_begin(writer);
    if (input->unit) {
        size_t input_map = map_begin(put_key(writer, "compile"));
        put_fields(writer, input->unit, SCOPE_TOOLCHAIN | SCOPE_COMMON | SCOPE_COMPILE);
        map_end(writer, input_map);
    } else {
        put_bytes(put_key(writer, "name"), input->name);
        put_bytes(put_key(writer, "data"), input->data);
    }
    map_end(writer, outer);
}

static void put_inputs(struct writer *writer, struct link_inputs inputs)
{
    put_array(writer, inputs.count);
    for (size_t i = 0; i < inputs.count; i++)
        put_input(writer, &inputs.items[i]);
}

void field_put(struct writer *writer, const struct field *field, const struct request *request)
{
    switch (field->type) {
    case FIELD_FLAG:
        put_bool(writer, FIELD_VALUE(FLAG, request, field));
        break;
    case FIELD_BYTES:
    case FIELD_TEXT:
    case FIELD_PATH:
        put_bytes(writer, FIELD_VALUE(TEXT, request, field));
        break;
    case FIELD_LIST:
    case FIELD_PATHS:
    case FIELD_OPTIONS:
        put_list(writer, FIELD_VALUE(LIST, request, field));
        break;
    case FIELD_COMPILER:
        put_word(writer, FIELD_VALUE(COMPILER, request, field)->name);
        break;
    case FIELD_OUTPUTS:
        outputs_put(writer, FIELD_VALUE(OUTPUTS, request, field));
        break;
    case FIELD_TOOLS:
        tools_put(writer, FIELD_VALUE(TOOLS, request, field));
        break;
    case FIELD_VIEW:
        put_word(writer, view_name(FIELD_VALUE(VIEW, request, field)));
        break;
    case FIELD_INPUTS:
        put_inputs(writer, FIELD_VALUE(INPUTS, request, field));
        break;
    }
}

/* Writes the fields that belong to any of `scopes`. A daemon ignores fields that are unknown to the
 * daemon's release. So the extra field "needs" lists the fields that affect the result, and that a
 * daemon must not ignore. */
static void put_fields(struct writer *writer, const struct request *request, unsigned scopes)
{
    struct span needed[FIELD_COUNT];
    size_t count = 0;
    FOREACH_FIELD (field) {
        bool optional = field->key == KEY_IF_SET || field->key == KEY_AS_PATHS ||
                        field->scope == SCOPE_SHARING || field->type == FIELD_BYTES;
        if (!(field->scope & scopes) || (optional && !field_is_set(field, request)))
            continue;
        field_put(put_named(writer, field->name), field, request);
        if (field->key == KEY_IF_SET)
            needed[count++] = field->name;
    }
    if (count)
        put_list(put_key(writer, "needs"), (struct spans){needed, count});
}

void request_put(struct writer *writer, uint64_t id, const struct request *request)
{
    struct request sent = *request;
    if (sent.callers_name.data)
        sent.name = sent.callers_name;
    const char *type = "compile";
    unsigned own_scope = SCOPE_COMPILE;
    if (sent.links) {
        type = "link";
        own_scope = SCOPE_LINK;
    }
    char keyed_type[sizeof "compile" WITH_KEYS];
    if (sent.sharing.trusted_keys.size || sent.sharing.signing_key.size) {
        strcpy(stpcpy(keyed_type, type), WITH_KEYS);
        type = keyed_type;
    }
    frame_begin(writer, type, id);
    put_fields(writer, &sent, SCOPE_TOOLCHAIN | SCOPE_COMMON | SCOPE_SHARING | own_scope);
}

void toolchain_spec_put(struct writer *writer, const struct toolchain_spec *spec)
{
    put_fields(writer, &(struct request){.toolchain = *spec}, SCOPE_TOOLCHAIN);
}
