#include "server/cache/concealed.h"

#include <limits.h>
#include <stdio.h>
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

/* The words are kept in a trie, in which a node stands for the letters on the way to the node.
 * Nodes are named by their index in `rewriting.nodes`. Node 0 is unused, and 0 means "no node". */
struct trie_node {
    char letter;
    uint32_t first_child;
    uint32_t next_sibling;
    struct word word; /* with an empty text if no word ends here */
};

struct rewriting {
    struct spans environment;
    /* When concealing: the texts to replace, and the node for each first letter. */
    ARRAY(struct trie_node) nodes;
    uint32_t first_nodes[UCHAR_MAX + 1];
    /* Appends what is to stand for one string of the manifest. */
    void (*rewrite)(struct rewriting *rewriting, struct span text, struct buffer *out);
    struct buffer rewritten; /* the string that is being made */
    msgpack_zone *arena;
    bool changed;
    bool failed;
};

/* ---- Walking a manifest. Every string is treated alike, in whichever field. ---- */

static void rewrite_string(struct rewriting *rewriting, msgpack_object_bin *string)
{
    struct span old = {string->ptr, string->size};
    rewriting->rewritten.size = 0;
    rewriting->rewrite(rewriting, old, &rewriting->rewritten);
    struct span text = xspan(&rewriting->rewritten);
    if (span_equal(text, old))
        return;
    char *copy = msgpack_zone_malloc_no_align(rewriting->arena, text.size + 1);
    if (!copy)
        out_of_memory();
    memcpy(copy, text.data, text.size);
    *string = (msgpack_object_bin){.ptr = copy, .size = (uint32_t)text.size};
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
    buffer_free(&rewriting->rewritten);
}

/* ---- Concealing. ---- */

/* Whether `c` ends a name, in a path, a list of paths or a list of options. */
static bool is_separator(char c)
{
    static const bool separators[UCHAR_MAX + 1] = {
        ['\0'] = true, ['/'] = true,  [':'] = true, [';'] = true, [' '] = true,
        ['\t'] = true, ['\n'] = true, [','] = true, ['='] = true, ['"'] = true,
        ['\''] = true, ['\\'] = true, ['$'] = true, ['{'] = true, ['}'] = true};
    return separators[(unsigned char)c];
}

/* Returns the node that `letter` leads to from `parent`, or from the start if `parent` is 0. */
static uint32_t find_child(const struct rewriting *rewriting, uint32_t parent, char letter)
{
    if (!parent)
        return rewriting->first_nodes[(unsigned char)letter];
    const struct trie_node *nodes = rewriting->nodes.items;
    uint32_t child = nodes[parent].first_child;
    while (child && nodes[child].letter != letter)
        child = nodes[child].next_sibling;
    return child;
}

static uint32_t add_child(struct rewriting *rewriting, uint32_t parent, char letter)
{
    uint32_t child = (uint32_t)rewriting->nodes.count;
    XARRAY_PUSH(&rewriting->nodes, (struct trie_node){.letter = letter});
    struct trie_node *nodes = rewriting->nodes.items;
    if (parent) {
        nodes[child].next_sibling = nodes[parent].first_child;
        nodes[parent].first_child = child;
    } else {
        rewriting->first_nodes[(unsigned char)letter] = child;
    }
    return child;
}

/* A text that occurs twice keeps the place where it occurred first. */
static void add_word(struct rewriting *rewriting, size_t variable, struct span text)
{
    while (text.size && text.data[text.size - 1] == '/')
        text.size--;
    if (!text.size)
        return;
    if (!rewriting->nodes.items)
        XARRAY_PUSH(&rewriting->nodes, (struct trie_node){0});
    uint32_t node = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint32_t child = find_child(rewriting, node, text.data[i]);
        if (!child)
            child = add_child(rewriting, node, text.data[i]);
        node = child;
    }
    if (!rewriting->nodes.items[node].word.text.size)
        rewriting->nodes.items[node].word = (struct word){text, variable};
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

/* Returns the longest word that `text` starts with, or NULL. Only an absolute word may end within a
 * name, as GCC_EXEC_PREFIX does. */
static const struct word *longest_word_at(const struct rewriting *rewriting, struct span text)
{
    const struct word *longest = NULL;
    uint32_t node = 0;
    for (size_t size = 1; size <= text.size; size++) {
        node = find_child(rewriting, node, text.data[size - 1]);
        if (!node)
            break;
        const struct word *word = &rewriting->nodes.items[node].word;
        if (word->text.size &&
            (text.data[0] == '/' || size == text.size || is_separator(text.data[size])))
            longest = word;
    }
    return longest;
}

static void append_reference(const struct rewriting *rewriting, const struct word *word,
                             struct buffer *out)
{
    char numbers[3 * sizeof "18446744073709551615"];
    const char *variable = rewriting->environment.items[word->variable].data;
    int size = snprintf(numbers, sizeof numbers, "%zu %td %zu", word->variable,
                        word->text.data - variable, word->text.size);
    buffer_append(out, marker, MARKER_SIZE);
    buffer_append(out, numbers, (size_t)size + 1);
}

static void conceal_string(struct rewriting *rewriting, struct span text, struct buffer *out)
{
    size_t copied = 0; /* `out` stands for this much of the text */
    for (size_t at = 0; at < text.size;) {
        const struct word *word = NULL;
        if (at == 0 || text.data[at] == '/' || is_separator(text.data[at - 1]))
            word = longest_word_at(rewriting, span_from(text, at));
        if (!word) {
            at++;
            continue;
        }
        buffer_append(out, text.data + copied, at - copied);
        append_reference(rewriting, word, out);
        at += word->text.size;
        copied = at;
    }
    buffer_append(out, text.data + copied, text.size - copied);
}

void manifest_conceal(struct span manifest, struct spans environment, struct buffer *out)
{
    struct rewriting rewriting = {environment, .rewrite = conceal_string};
    find_words(&rewriting);
    if (rewriting.nodes.count && !manifest_is_concealed(manifest))
        rewrite_manifest(&rewriting, manifest, out);
    else
        buffer_append(out, manifest.data, manifest.size);
    ARRAY_FREE(&rewriting.nodes);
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
