#include "server/cache/entry_summary.h"

#include "server/cache/request_shape.h"

/* The bytes that are kept of an in-memory header's digest. */
enum { SHORT_DIGEST = 8 };

static struct spans limited(struct spans list)
{
    if (list.count > SUMMARY_LIST_LIMIT)
        list.count = SUMMARY_LIST_LIMIT;
    return list;
}

/* A part is an in-memory header of a compile, or an input of a link. */
struct part {
    struct span name;
    struct span contents;
};

static struct part part_at(const struct request *request, size_t index)
{
    struct part part;
    if (request->links)
        part = (struct part){request->inputs.items[index].name, request->inputs.items[index].data};
    else
        part =
            (struct part){request->header_names.items[index], request->header_texts.items[index]};
    if (!part.name.data)
        part.name = span_of("");
    return part;
}

static void put_parts(struct writer *writer, const struct request *request)
{
    size_t count = request->header_names.count;
    if (request->links)
        count = request->inputs.count;
    if (count > SUMMARY_LIST_LIMIT)
        count = SUMMARY_LIST_LIMIT;
    put_array(put_key(writer, "header_names"), count);
    for (size_t i = 0; i < count; i++)
        put_bytes(writer, part_at(request, i).name);
    put_array(put_key(writer, "header_digests"), count);
    for (size_t i = 0; i < count; i++) {
        struct digest digest = digest_of(part_at(request, i).contents);
        put_bytes(writer, (struct span){digest_span(&digest).data, SHORT_DIGEST});
    }
}

/* Writes a field that has a label. The value is always a list of words, whatever the field's type.
 */
static void put_labelled(struct writer *writer, const struct field *field,
                         const struct request *request)
{
    struct span options[SUMMARY_LIST_LIMIT];
    size_t count = 0;
    switch (field->type) {
    case FIELD_OPTIONS:
        for (size_t i = 0; count < SUMMARY_LIST_LIMIT && request_next_option(request, &i); i++)
            options[count++] = request->options.items[i];
        put_list(writer, (struct spans){options, count});
        break;
    case FIELD_LIST:
    case FIELD_PATHS:
        put_list(writer, limited(FIELD_VALUE(LIST, request, field)));
        break;
    case FIELD_OUTPUTS:
    case FIELD_TOOLS:
        field_put(writer, field, request);
        break;
    case FIELD_FLAG:
        put_array(writer, 1);
        put_word(writer, "on");
        break;
    default:
        put_array(writer, 1);
        field_put(writer, field, request);
    }
}

/* Returns the working directory if the request's options put the directory into the code. */
static struct span directory_in_code(const struct request *request)
{
    if (!(request->traits & TRAIT_DIRECTORY))
        return (struct span){0};
    if (request->pwd.size)
        return request->pwd;
    return request->cwd;
}

static void put_facts(struct writer *writer, const struct compile_facts *facts)
{
    put_bool(put_key(writer, "failed"), facts->failed);
    put_int(put_key(writer, "spared_ns"), facts->spared_time);
    put_array(put_key(writer, "symbols"), facts->kernels.symbol_count);
    for (size_t i = 0; i < facts->kernels.symbol_count; i++)
        put_uint(writer, facts->kernels.symbols[i]);
}

void entry_summary_encode(const struct keyed_request *keyed, const struct compile_facts *facts,
                          struct buffer *out)
{
    const struct request *request = key_subject(keyed);
    struct writer writer = {.bytes = *out};
    map_begin(&writer);
    put_bytes(put_key(&writer, "compiler"), span_of(keyed->compiler_title));
    put_bytes(put_key(&writer, "toolchain"), digest_span(&keyed->toolchain));
    put_bytes(put_key(&writer, "name"), request_title(request));
    put_bytes(put_key(&writer, "source"), digest_span(&keyed->content));
    put_bool(put_key(&writer, "links"), request->links);
    put_parts(&writer, request);
    FOREACH_FIELD (field)
        if (field->label && field_is_set(field, request))
            put_labelled(put_named(&writer, field->name), field, request);
    put_bytes(put_key(&writer, "directory"), directory_in_code(request));
    request_shape_put(&writer, keyed);
    put_bool(put_key(&writer, "opaque"), !request->toolchain.compiler->runner->can_repeat_compile);
    put_facts(&writer, facts);
    *out = writer.bytes;
}

struct span entry_summary_text(const struct document *summary, const char *field)
{
    return get_bytes(get_field(&summary->root, field));
}

struct spans entry_summary_list(struct document *summary, const char *field)
{
    struct spans list;
    if (!get_list(summary, get_field(&summary->root, field), &list))
        return (struct spans){0};
    return limited(list);
}

bool entry_summary_is_shared(const struct document *summary)
{
    return get_bool(get_field(&summary->root, "shared"));
}

bool entry_summary_get_variables(struct document *summary, struct spans *environment)
{
    *environment = (struct spans){0};
    if (summary->root.type != MSGPACK_OBJECT_MAP)
        return false;
    return entry_summary_is_shared(summary) ||
           get_list(summary, get_field(&summary->root, "environment"), environment);
}

bool entry_summary_is_of_view(const struct document *summary)
{
    return get_field(&summary->root, "view");
}

struct digest entry_summary_blind(const struct digest *source)
{
    struct hasher hasher;
    hasher_begin(&hasher);
    hasher_field(&hasher, 'b', digest_span(source));
    return hasher_end(&hasher);
}

static void put_variable_names(struct writer *writer, wire_value environment)
{
    put_array(writer, get_count(environment));
    for (size_t i = 0; i < get_count(environment); i++) {
        struct span variable = get_bytes(get_item(environment, i));
        put_bytes(writer, span_cut(&variable, '='));
    }
}

static void put_blinded(struct writer *writer, wire_value source)
{
    struct digest digest = {0};
    digest_read(&digest, get_bytes(source));
    digest = entry_summary_blind(&digest);
    put_bytes(writer, digest_span(&digest));
}

void entry_summary_share(const struct document *summary, struct buffer *out)
{
    struct writer writer = {.bytes = *out};
    const msgpack_object_map *fields = &summary->root.via.map;
    map_begin(&writer);
    put_bool(put_key(&writer, "shared"), true);
    for (uint32_t i = 0; i < fields->size; i++) {
        struct span name = get_bytes(&fields->ptr[i].key);
        wire_value value = &fields->ptr[i].val;
        put_named(&writer, name);
        if (span_is(name, "environment"))
            put_variable_names(&writer, value);
        else if (span_is(name, "source"))
            put_blinded(&writer, value);
        else
            put_value(&writer, value);
    }
    *out = writer.bytes;
}

/* An entry from a bundle or a remote cache may hold any numbers. */
static int64_t spared_time_in(const struct document *summary, int64_t compile_time)
{
    int64_t spared_time = get_int(get_field(&summary->root, "spared_ns"));
    if (spared_time < 0 || spared_time > compile_time)
        return 0;
    return spared_time;
}

int64_t entry_summary_spared_time(struct span summary, int64_t compile_time)
{
    struct document document;
    struct error error;
    document_parse(&document, summary, &error); /* a damaged summary has no fields */
    int64_t spared_time = spared_time_in(&document, compile_time);
    document_free(&document);
    return spared_time;
}

bool entry_summary_put_listing(struct writer *writer, struct span summary, int64_t compile_time)
{
    struct document document;
    struct error error;
    document_parse(&document, summary, &error); /* a damaged summary has no fields */
    put_bytes(put_key(writer, "compiler"), entry_summary_text(&document, "compiler"));
    put_list(put_key(writer, "options"), entry_summary_list(&document, "options"));
    int64_t spared_time = spared_time_in(&document, compile_time);
    put_int(put_key(writer, "compile_ns"), compile_time - spared_time);
    put_int(put_key(writer, "spared_ns"), spared_time);
    wire_value failed = get_field(&document.root, "failed");
    bool has_verdict = failed != NULL;
    if (has_verdict)
        put_bool(put_key(writer, "failed"), get_bool(failed));
    document_free(&document);
    return has_verdict;
}
