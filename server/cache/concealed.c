#include "server/cache/concealed.h"

#include <assert.h>
#include <stdlib.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"

static const char marker[] = "\0variable ";
#define MARKER_SIZE (sizeof marker - 1)

/* A part of a variable's value that may be a path, or one name in a path. */
struct word {
    struct span text;
    size_t variable;
};

struct rewriting {
    struct spans environment;
    ARRAY(struct word) words; /* when concealing: the texts to replace */
    /* Appends what is to stand for one string of the manifest. */
    void (*rewrite)(struct rewriting *rewriting, struct span text, struct buffer *out);
    msgpack_zone *arena;
    bool changed;
    bool failed;
};

/* ---- Walking a manifest. Every string is treated alike, in whichever field. ---- */

static void rewrite_string(struct rewriting *rewriting, msgpack_object_bin *string)
{
    struct span old = {string->ptr, string->size};
    struct buffer text = {0};
    rewriting->rewrite(rewriting, old, &text);
    if (span_equal(xspan(&text), old)) {
        buffer_free(&text);
        return;
    }
    if (!msgpack_zone_push_finalizer(rewriting->arena, free, text.data))
        out_of_memory();
    *string = (msgpack_object_bin){.ptr = text.data, .size = (uint32_t)text.size};
    rewriting->changed = true;
}

static void rewrite_value(struct rewriting *rewriting, msgpack_object *value)
{
    if (value->type == MSGPACK_OBJECT_BIN)
        rewrite_string(rewriting, &value->via.bin);
    else if (value->type == MSGPACK_OBJECT_ARRAY)
        for (uint32_t i = 0; i < value->via.array.size; i++)
            rewrite_value(rewriting, &value->via.array.ptr[i]);
}

static void rewrite_manifest(struct rewriting *rewriting, struct span manifest, struct buffer *out)
{
    struct document document = {0};
    struct error error;
    if (document_parse(&document, manifest, &error)) {
        rewriting->arena = document.zone;
        rewrite_value(rewriting, &document.root);
    }
    if (rewriting->changed) {
        struct writer writer = {.bytes = *out};
        put_value(&writer, &document.root);
        *out = writer.bytes;
    } else {
        buffer_append(out, manifest.data, manifest.size);
    }
    document_free(&document);
}

/* ---- Concealing. ---- */

/* Whether `c` ends a name, in a path, a list of paths or a list of options. */
static bool is_separator(char c)
{
    return strchr("/:; \t\n,=\"'\\${}", c);
}

static void add_word(struct rewriting *rewriting, size_t variable, struct span text)
{
    while (text.size && text.data[text.size - 1] == '/')
        text.size--;
    ARRAY_FOREACH (const struct word, word, &rewriting->words)
        if (span_equal(word->text, text))
            return;
    if (text.size)
        XARRAY_PUSH(&rewriting->words, (struct word){text, variable});
}

/* Adds each single name in `value` as a word. A compiler may respell a path, as by dropping quotes
 * or resolving "..", but keeps the names that the path is made of. */
static void add_names(struct rewriting *rewriting, size_t variable, struct span value)
{
    enum { LONGEST_OPTION = sizeof "-iwithprefixbefore" };
    while (value.size) {
        struct span name = {value.data, 0};
        while (name.size < value.size && !is_separator(value.data[name.size]))
            name.size++;
        add_word(rewriting, variable, name);
        /* A relative path may follow an option directly, as in -Iinclude or -isysteminclude. */
        for (size_t at = strlen("-I"); name.data[0] == '-' && at < name.size && at < LONGEST_OPTION;
             at++)
            add_word(rewriting, variable, span_from(name, at));
        value = span_from(value, name.size);
        if (value.size)
            value = span_from(value, 1);
    }
}

static void find_words(struct rewriting *rewriting)
{
    for (size_t i = 0; i < rewriting->environment.count; i++) {
        struct span value = rewriting->environment.items[i];
        span_cut(&value, '=');
        add_names(rewriting, i, value);
        while (value.size)
            add_word(rewriting, i, span_cut(&value, ':'));
    }
}

/* An absolute word may end within a name, as GCC_EXEC_PREFIX does. */
static bool starts_with_word(struct span text, struct span word)
{
    assert(text.data && word.size);
    if (text.data[0] != word.data[0] || !span_starts(text, word))
        return false;
    return word.data[0] == '/' || text.size == word.size || is_separator(text.data[word.size]);
}

static const struct word *longest_word_at(const struct rewriting *rewriting, struct span text)
{
    const struct word *longest = NULL;
    ARRAY_FOREACH (const struct word, word, &rewriting->words)
        if (starts_with_word(text, word->text) &&
            (!longest || word->text.size > longest->text.size))
            longest = word;
    return longest;
}

static void conceal_string(struct rewriting *rewriting, struct span text, struct buffer *out)
{
    for (size_t at = 0; at < text.size;) {
        const struct word *word = NULL;
        if (at == 0 || text.data[at] == '/' || is_separator(text.data[at - 1]))
            word = longest_word_at(rewriting, span_from(text, at));
        if (!word) {
            buffer_append(out, &text.data[at++], 1);
            continue;
        }
        const char *variable = rewriting->environment.items[word->variable].data;
        buffer_append(out, marker, MARKER_SIZE);
        buffer_printf(out, "%zu %td %zu%c", word->variable, word->text.data - variable,
                      word->text.size, '\0');
        at += word->text.size;
    }
}

void manifest_conceal(struct span manifest, struct spans environment, struct buffer *out)
{
    struct rewriting rewriting = {environment, .rewrite = conceal_string};
    find_words(&rewriting);
    if (rewriting.words.count && !manifest_is_concealed(manifest))
        rewrite_manifest(&rewriting, manifest, out);
    else
        buffer_append(out, manifest.data, manifest.size);
    ARRAY_FREE(&rewriting.words);
}

bool manifest_is_concealed(struct span manifest)
{
    return manifest.size && memmem(manifest.data, manifest.size, marker, MARKER_SIZE);
}

/* ---- Revealing. ---- */

/* Returns the bytes of `environment` that a reference names, or a span with no data if the
 * reference is invalid. `numbers` is the text after the marker. */
static struct span referent(struct spans environment, const char *numbers)
{
    char *end;
    size_t index = strtoul(numbers, &end, 10);
    size_t offset = strtoul(end, &end, 10);
    size_t size = strtoul(end, &end, 10);
    if (*end || !size || index >= environment.count)
        return (struct span){0};
    struct span variable = environment.items[index];
    if (offset > variable.size || size > variable.size - offset)
        return (struct span){0};
    return (struct span){variable.data + offset, size};
}

static void reveal_string(struct rewriting *rewriting, struct span text, struct buffer *out)
{
    for (const char *found; (found = memmem(text.data, text.size, marker, MARKER_SIZE));) {
        size_t before = (size_t)(found - text.data);
        buffer_append(out, text.data, before);
        text = span_from(text, before + MARKER_SIZE);
        struct span word = {0};
        if (memchr(text.data, '\0', text.size))
            word = referent(rewriting->environment, span_cut(&text, '\0').data);
        if (!word.data)
            rewriting->failed = true;
        buffer_append(out, word.data, word.size);
    }
    buffer_append(out, text.data, text.size);
}

bool manifest_reveal(struct span manifest, struct spans environment, struct buffer *out)
{
    struct rewriting rewriting = {environment, .rewrite = reveal_string};
    rewrite_manifest(&rewriting, manifest, out);
    return !rewriting.failed;
}
