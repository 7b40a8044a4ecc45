#include "server/cache/entry_summary.h"

#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/cache/request_shape.h"

/* Lists are compared in quadratic time, so only this many items of each take part. */
enum { LIST_LIMIT = 512, PHRASE_LIMIT = 6, SHORT_DIGEST = 8 };

/* Another source or name is most likely another kernel, which makes a poor explanation. */
enum { SMALL_STEP = 1, LARGE_STEP = 4 };

static struct spans limited(struct spans list)
{
    return (struct spans){list.items, list.count < LIST_LIMIT ? list.count : LIST_LIMIT};
}

static void put_parts(struct writer *writer, const struct request *request)
{
    size_t count = request->links ? request->inputs.count : request->header_names.count;
    count = count < LIST_LIMIT ? count : LIST_LIMIT;
    put_array(put_key(writer, "header_names"), count);
    for (size_t i = 0; i < count; i++) {
        struct span name =
            request->links ? request->inputs.items[i].name : request->header_names.items[i];
        put_bytes(writer, name.data ? name : span_of(""));
    }
    put_array(put_key(writer, "header_digests"), count);
    for (size_t i = 0; i < count; i++) {
        struct digest digest = digest_of(request->links ? request->inputs.items[i].data
                                                        : request->header_texts.items[i]);
        put_bytes(writer, (struct span){digest_span(&digest).data, SHORT_DIGEST});
    }
}

/* As a list of words, whatever its type. */
static void put_labelled(struct writer *writer, const struct field *field,
                         const struct request *request)
{
    struct span options[LIST_LIMIT];
    size_t count = 0;
    switch (field->type) {
    case FIELD_OPTIONS:
        for (size_t i = 0; count < LIST_LIMIT && request_next_option(request, &i); i++)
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

void entry_summary_encode(const struct keyed_request *keyed, struct buffer *out)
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
    struct span directory = request->pwd.size ? request->pwd : request->cwd;
    put_bytes(put_key(&writer, "directory"),
              request->traits & TRAIT_DIRECTORY ? directory : (struct span){0});
    request_shape_put(&writer, keyed);
    *out = writer.bytes;
}

static struct span text_in(const struct document *summary, const char *field)
{
    return get_bytes(get_field(&summary->root, field));
}

static struct spans list_in(struct document *summary, const char *field)
{
    struct spans list;
    return get_list(summary, get_field(&summary->root, field), &list) ? limited(list)
                                                                      : (struct spans){0};
}

static bool is_shared(const struct document *summary)
{
    return get_bool(get_field(&summary->root, "shared"));
}

bool entry_summary_get_variables(struct document *summary, struct spans *environment)
{
    *environment = (struct spans){0};
    if (summary->root.type != MSGPACK_OBJECT_MAP)
        return false;
    return is_shared(summary) ||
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

void entry_summary_put_listing(struct writer *writer, struct span summary)
{
    struct document document;
    struct error error;
    document_parse(&document, summary, &error); /* a damaged one has no fields */
    put_bytes(put_key(writer, "compiler"), text_in(&document, "compiler"));
    put_list(put_key(writer, "options"), list_in(&document, "options"));
    document_free(&document);
}

struct comparison {
    struct document now;
    struct document then;
    struct buffer *words;
    size_t phrases;
    size_t distance;
};

/* Takes `phrase`. */
static void differ(struct comparison *comparison, size_t step, char *phrase)
{
    comparison->distance += step;
    if (++comparison->phrases <= PHRASE_LIMIT)
        buffer_printf(comparison->words, "%s%s", comparison->phrases > 1 ? "; " : "", phrase);
    free(phrase);
}

static bool same_text(const struct comparison *comparison, const char *field)
{
    return span_equal(text_in(&comparison->now, field), text_in(&comparison->then, field));
}

/* "-DN" of "-DN=4", and "-I" of "-Iinc". */
static struct span stem(struct span item)
{
    return span_starts(item, span_of("-I")) ? span_of("-I") : span_cut(&item, '=');
}

static size_t find_unmatched(struct spans list, const bool *matched, struct span item, bool by_stem)
{
    size_t i = 0;
    while (i < list.count && (matched[i] || !(by_stem ? span_equal(stem(list.items[i]), stem(item))
                                                      : span_equal(list.items[i], item))))
        i++;
    return i;
}

static void compare_lists(struct comparison *comparison, const char *field, const char *prefix,
                          const char *label)
{
    struct spans now = list_in(&comparison->now, field);
    struct spans then = list_in(&comparison->then, field);
    bool kept[LIST_LIMIT] = {0};
    bool matched[LIST_LIMIT] = {0};
    bool moved = false;
    size_t before = comparison->phrases;
    for (size_t i = 0; i < now.count; i++) {
        size_t old = find_unmatched(then, matched, now.items[i], false);
        if (old < then.count)
            kept[i] = matched[old] = true;
        moved |= old != i;
    }
    for (size_t i = 0; i < now.count; i++) {
        if (kept[i])
            continue;
        size_t old = find_unmatched(then, matched, now.items[i], true);
        if (old < then.count)
            matched[old] = true;
        differ(comparison, SMALL_STEP,
               old < then.count ? xformat("%s%.*s was %.*s", prefix, SPAN_ARG(now.items[i]),
                                          SPAN_ARG(then.items[old]))
                                : xformat("%s%.*s was added", prefix, SPAN_ARG(now.items[i])));
    }
    for (size_t i = 0; i < then.count; i++)
        if (!matched[i])
            differ(comparison, SMALL_STEP,
                   xformat("%s%.*s was dropped", prefix, SPAN_ARG(then.items[i])));
    if (moved && comparison->phrases == before)
        differ(comparison, SMALL_STEP, xformat("the %ss are in another order", label));
}

/* Options and tools are shown as they are typed. */
static void compare_labelled(struct comparison *comparison, const struct field *field)
{
    char *prefix = xformat("%s ", field->label);
    const char *shown = field->type == FIELD_TOOLS ? "--" : prefix;
    compare_lists(comparison, field->name.data, field->type == FIELD_OPTIONS ? "" : shown,
                  field->label);
    free(prefix);
}

static void compare_parts(struct comparison *comparison, const char *label)
{
    struct spans names = list_in(&comparison->now, "header_names");
    struct spans digests = list_in(&comparison->now, "header_digests");
    struct spans old_names = list_in(&comparison->then, "header_names");
    struct spans old_digests = list_in(&comparison->then, "header_digests");
    static const bool none[LIST_LIMIT];
    for (size_t i = 0; i < names.count && i < digests.count; i++) {
        size_t old = find_unmatched(old_names, none, names.items[i], false);
        if (old < old_digests.count && !span_equal(digests.items[i], old_digests.items[old]))
            differ(comparison, SMALL_STEP,
                   xformat("%s %.*s changed", label, SPAN_ARG(names.items[i])));
    }
    char *prefix = xformat("%s ", label);
    compare_lists(comparison, "header_names", prefix, label);
    free(prefix);
}

static void compare(struct comparison *comparison)
{
    const struct document *then = &comparison->then;
    bool links = get_bool(get_field(&comparison->now.root, "links"));
    if (!same_text(comparison, "toolchain"))
        differ(comparison, SMALL_STEP,
               same_text(comparison, "compiler")
                   ? xformat("another compiler: another build of %.*s",
                             SPAN_ARG(text_in(then, "compiler")))
                   : xformat("another compiler: %.*s was %.*s",
                             SPAN_ARG(text_in(&comparison->now, "compiler")),
                             SPAN_ARG(text_in(then, "compiler"))));
    char *move = request_shape_compare(&comparison->now.root, &then->root);
    if (!links && !move && !same_text(comparison, "source"))
        differ(comparison, LARGE_STEP, xformat("the source changed"));
    if (!links && !move && !same_text(comparison, "name"))
        differ(comparison, LARGE_STEP,
               xformat("the name was %.*s", SPAN_ARG(text_in(then, "name"))));
    FOREACH_FIELD (field)
        if (field->label)
            compare_labelled(comparison, field);
    if (move) {
        comparison->phrases = comparison->phrases < PHRASE_LIMIT ? comparison->phrases : 1;
        differ(comparison, SMALL_STEP, move);
        comparison->distance = SMALL_STEP;
        return;
    }
    compare_parts(comparison, links ? "input" : "in-memory header");
    if (text_in(then, "directory").size && text_in(&comparison->now, "directory").size &&
        !same_text(comparison, "directory"))
        differ(comparison, SMALL_STEP,
               xformat("the working directory, which these options put in the code, was %.*s",
                       SPAN_ARG(text_in(then, "directory"))));
}

static void suspect_variables(struct comparison *comparison)
{
    struct spans names = list_in(&comparison->now, "environment");
    struct buffer list = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (i)
            buffer_printf(&list, ", ");
        buffer_append(&list, names.items[i].data, names.items[i].size);
    }
    differ(comparison, SMALL_STEP,
           xformat("a variable seems to have had another value, which a shared entry does not "
                   "record: one of %s",
                   xspan(&list).data));
    buffer_free(&list);
}

/* A summary in the shared form can be compared only with another in that form. */
static void compare_with_shared(struct comparison *comparison)
{
    struct buffer shared = {0};
    struct error error;
    entry_summary_share(&comparison->now, &shared);
    document_free(&comparison->now);
    if (document_parse(&comparison->now, xspan(&shared), &error)) {
        compare(comparison);
        if (!comparison->distance)
            suspect_variables(comparison);
    }
    buffer_free(&shared);
}

static bool are_comparable(const struct comparison *comparison)
{
    /* A link is named after its first input, but is nothing like its compile. */
    return get_bool(get_field(&comparison->now.root, "links")) ==
           get_bool(get_field(&comparison->then.root, "links"));
}

size_t entry_summary_compare(struct span now, struct span then, struct buffer *words)
{
    struct comparison comparison = {.words = words};
    struct error error;
    if (document_parse(&comparison.now, now, &error) &&
        document_parse(&comparison.then, then, &error) && are_comparable(&comparison)) {
        if (is_shared(&comparison.then))
            compare_with_shared(&comparison);
        else
            compare(&comparison);
    }
    if (comparison.phrases > PHRASE_LIMIT)
        buffer_printf(words, "; and %zu more", comparison.phrases - PHRASE_LIMIT);
    document_free(&comparison.now);
    document_free(&comparison.then);
    return comparison.distance;
}
