/* Compares the summaries of two requests, and puts the differences into words for `warmjit
 * explain`. Each difference also adds to a distance, by which explain.c picks the most similar
 * stored entry. */
#include <stdlib.h>

#include "server/base/alloc.h"
#include "server/cache/entry_summary.h"
#include "server/cache/request_shape.h"

/* Further differences are only counted. */
enum { PHRASE_LIMIT = 6 };

/* What a difference adds to the distance. An entry with another source or name is most likely
 * another kernel, which makes a poor explanation. */
enum { SMALL_STEP = 1, LARGE_STEP = 4 };
/* The distance of an entry that shares only a name with the request. */
enum { NAMESAKE_DISTANCE = 1 << 20 };

struct comparison {
    struct document now;
    struct document then;
    struct buffer *words;
    size_t phrases;
    size_t distance;
};

/* Records a difference that adds `step` to the distance. Frees `phrase`. */
static void add_difference(struct comparison *comparison, size_t step, char *phrase)
{
    comparison->distance += step;
    if (comparison->phrases < PHRASE_LIMIT) {
        if (comparison->phrases)
            buffer_printf(comparison->words, "; ");
        buffer_printf(comparison->words, "%s", phrase);
    }
    comparison->phrases++;
    free(phrase);
}

static bool same_text(const struct comparison *comparison, const char *field)
{
    return span_equal(entry_summary_text(&comparison->now, field),
                      entry_summary_text(&comparison->then, field));
}

/* Returns an option without its value: "-DN" for "-DN=4", and "-I" for "-Iinc". */
static struct span stem(struct span item)
{
    if (span_starts(item, span_of("-I")))
        return span_of("-I");
    return span_cut(&item, '=');
}

static bool same_stem(struct span a, struct span b)
{
    return span_equal(stem(a), stem(b));
}

/* Returns the index of the first item of `list` that is not yet `matched` and is like `item`; or
 * the list's count. */
static size_t find_unmatched(struct spans list, const bool *matched, struct span item,
                             bool (*are_alike)(struct span a, struct span b))
{
    size_t i = 0;
    while (i < list.count && (matched[i] || !are_alike(list.items[i], item)))
        i++;
    return i;
}

/* Reports the items of a list that have changed, been added or been dropped, each after `prefix`.
 * If only the order differs, says so, using the noun `label`. */
static void compare_lists(struct comparison *comparison, const char *field, const char *prefix,
                          const char *label)
{
    struct spans now = entry_summary_list(&comparison->now, field);
    struct spans then = entry_summary_list(&comparison->then, field);
    bool kept[SUMMARY_LIST_LIMIT] = {0};
    bool matched[SUMMARY_LIST_LIMIT] = {0};
    bool moved = false;
    size_t before = comparison->phrases;
    for (size_t i = 0; i < now.count; i++) {
        size_t old = find_unmatched(then, matched, now.items[i], span_equal);
        if (old < then.count)
            kept[i] = matched[old] = true;
        if (old != i)
            moved = true;
    }
    for (size_t i = 0; i < now.count; i++) {
        if (kept[i])
            continue;
        size_t old = find_unmatched(then, matched, now.items[i], same_stem);
        if (old < then.count) {
            matched[old] = true;
            add_difference(comparison, SMALL_STEP,
                           xformat("%s%.*s was %.*s", prefix, SPAN_ARG(now.items[i]),
                                   SPAN_ARG(then.items[old])));
        } else {
            add_difference(comparison, SMALL_STEP,
                           xformat("%s%.*s was added", prefix, SPAN_ARG(now.items[i])));
        }
    }
    for (size_t i = 0; i < then.count; i++)
        if (!matched[i])
            add_difference(comparison, SMALL_STEP,
                           xformat("%s%.*s was dropped", prefix, SPAN_ARG(then.items[i])));
    if (moved && comparison->phrases == before)
        add_difference(comparison, SMALL_STEP, xformat("the %ss are in another order", label));
}

/* Options and source tools are shown as a user types them, and other items after the field's label.
 */
static void compare_labelled(struct comparison *comparison, const struct field *field)
{
    char *label_prefix = xformat("%s ", field->label);
    const char *prefix = label_prefix;
    if (field->type == FIELD_OPTIONS)
        prefix = "";
    else if (field->type == FIELD_TOOLS)
        prefix = "--";
    compare_lists(comparison, field->name.data, prefix, field->label);
    free(label_prefix);
}

/* Compares the in-memory headers of two compiles, or the inputs of two links. */
static void compare_parts(struct comparison *comparison, const char *label)
{
    struct spans names = entry_summary_list(&comparison->now, "header_names");
    struct spans digests = entry_summary_list(&comparison->now, "header_digests");
    struct spans old_names = entry_summary_list(&comparison->then, "header_names");
    struct spans old_digests = entry_summary_list(&comparison->then, "header_digests");
    static const bool none[SUMMARY_LIST_LIMIT];
    for (size_t i = 0; i < names.count && i < digests.count; i++) {
        size_t old = find_unmatched(old_names, none, names.items[i], span_equal);
        if (old < old_digests.count && !span_equal(digests.items[i], old_digests.items[old]))
            add_difference(comparison, SMALL_STEP,
                           xformat("%s %.*s changed", label, SPAN_ARG(names.items[i])));
    }
    char *prefix = xformat("%s ", label);
    compare_lists(comparison, "header_names", prefix, label);
    free(prefix);
}

static char *describe_compilers(const struct comparison *comparison)
{
    struct span now = entry_summary_text(&comparison->now, "compiler");
    struct span then = entry_summary_text(&comparison->then, "compiler");
    if (span_equal(now, then))
        return xformat("another compiler: another build of %.*s", SPAN_ARG(then));
    return xformat("another compiler: %.*s was %.*s", SPAN_ARG(now), SPAN_ARG(then));
}

/* Whether the code of both summaries is known to have kernels, and has none in common. */
static bool have_other_kernels(const struct comparison *comparison)
{
    wire_value now = get_field(&comparison->now.root, "symbols");
    wire_value then = get_field(&comparison->then.root, "symbols");
    for (size_t i = 0; i < get_count(now); i++)
        for (size_t j = 0; j < get_count(then); j++)
            if (get_uint(get_item(now, i)) == get_uint(get_item(then, j)))
                return false;
    return get_count(now) && get_count(then);
}

/* Whether the new request's source is a file that outlasts the compile, so that the name stands for
 * that file. Other names are labels, which a framework may give to all its kernels. */
static bool names_a_lasting_file(struct comparison *comparison)
{
    struct spans paths = entry_summary_list(&comparison->now, "real_name");
    return paths.count && !span_starts(paths.items[0], span_of(SCRATCH_DIRECTORY));
}

/* For two summaries with different sources. Returns why the new source cannot be called an edit of
 * the old source, or NULL if it can. */
static const char *why_only_namesakes(struct comparison *comparison)
{
    if (get_bool(get_field(&comparison->now.root, "opaque")) ||
        get_bool(get_field(&comparison->then.root, "opaque")))
        return "new: what is cached under this name has other code, constants, options or settings";
    if (have_other_kernels(comparison) && !names_a_lasting_file(comparison))
        return "new: what is cached under this name has other kernels or template arguments";
    return NULL;
}

static void compare(struct comparison *comparison)
{
    const struct document *then = &comparison->then;
    bool links = get_bool(get_field(&comparison->now.root, "links"));
    char *move = request_shape_compare(&comparison->now.root, &then->root);
    bool has_other_source = !links && !move && !same_text(comparison, "source");
    const char *why_unrelated = NULL;
    if (has_other_source)
        why_unrelated = why_only_namesakes(comparison);
    if (why_unrelated) {
        add_difference(comparison, NAMESAKE_DISTANCE, xformat("%s", why_unrelated));
        return;
    }
    if (!same_text(comparison, "toolchain"))
        add_difference(comparison, SMALL_STEP, describe_compilers(comparison));
    if (has_other_source)
        add_difference(comparison, LARGE_STEP, xformat("the source changed"));
    if (!links && !move && !same_text(comparison, "name"))
        add_difference(comparison, LARGE_STEP,
                       xformat("the name was %.*s", SPAN_ARG(entry_summary_text(then, "name"))));
    FOREACH_FIELD (field)
        if (field->label)
            compare_labelled(comparison, field);
    if (move) {
        /* The move explains all other differences, so is always shown and is the whole distance. */
        if (comparison->phrases >= PHRASE_LIMIT)
            comparison->phrases = 1;
        add_difference(comparison, SMALL_STEP, move);
        comparison->distance = SMALL_STEP;
        return;
    }
    compare_parts(comparison, links ? "input" : "in-memory header");
    if (entry_summary_text(then, "directory").size &&
        entry_summary_text(&comparison->now, "directory").size &&
        !same_text(comparison, "directory"))
        add_difference(
            comparison, SMALL_STEP,
            xformat("the working directory, which these options put in the code, was %.*s",
                    SPAN_ARG(entry_summary_text(then, "directory"))));
}

/* The keys differ though the summaries are alike, which leaves the values that a shared summary
 * omits. */
static void blame_variables(struct comparison *comparison)
{
    struct spans names = entry_summary_list(&comparison->now, "environment");
    struct buffer list = {0};
    for (size_t i = 0; i < names.count; i++) {
        if (i)
            buffer_printf(&list, ", ");
        buffer_append(&list, names.items[i].data, names.items[i].size);
    }
    add_difference(
        comparison, SMALL_STEP,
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
            blame_variables(comparison);
    }
    buffer_free(&shared);
}

static bool are_comparable(const struct comparison *comparison)
{
    /* A link is named after its first input, but is nothing like the compile of that input. */
    return get_bool(get_field(&comparison->now.root, "links")) ==
           get_bool(get_field(&comparison->then.root, "links"));
}

size_t entry_summary_compare(struct span now, struct span then, struct buffer *words)
{
    struct comparison comparison = {.words = words};
    struct error error;
    if (document_parse(&comparison.now, now, &error) &&
        document_parse(&comparison.then, then, &error) && are_comparable(&comparison)) {
        if (entry_summary_is_shared(&comparison.then))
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
