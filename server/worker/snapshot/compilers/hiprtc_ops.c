/* hiprtc writes the source to a file for clang. One that is a whole number of pages long is read
 * into the heap, where a buffer and a lexer each have pointers to its start and its end. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rewrite/lexer.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/comgr.h"
#include "server/worker/compilers/hiprtc.h"
#include "server/worker/memory/heap.h"
#include "server/worker/snapshot/compilers/clang_lines.h"
#include "server/worker/snapshot/heap_search.h"
#include "server/worker/snapshot/ops.h"

/* To Clang, the directives after the padding are the end of the line before it. It quotes no line
 * for a column beyond 4096, and for a smaller one would index that line out of bounds. */
enum { LEAST_PADDING = 4096 };

static struct span source;
static struct heap_pairs ends;
static struct span padding; /* the latest */

/* ---- The source. ---- */

static char *pad(char *end)
{
    char *spaces = stpcpy(end, "#line 1\n");
    size_t count = LEAST_PADDING + -(uintptr_t)(spaces + LEAST_PADDING) % (size_t)getpagesize();
    memset(spaces, ' ', count);
    padding = (struct span){end, (size_t)(spaces + count - end)};
    return spaces + count;
}

static void begin_text(const char *text)
{
    lines_hide((struct span){padding.data, (size_t)(text - padding.data)});
}

/* Clang's copy follows a header in its block. Those of hiprtc and comgr start theirs. */
static char *find_source(size_t size)
{
    const void *source_buffer = NULL;
    HEAP_FOREACH (block) {
        if (block.size <= size || block.data[0] == ' ' || block.data[size - 1] != ' ')
            continue;
        const char *end = memchr(block.data + size, '\0', block.size - size);
        if (end && strspn(end - size, " ") == size) {
            source = (struct span){end - size, size};
            source_buffer = block.data;
        }
    }
    if (!source_buffer || !lines_find_table(source_buffer))
        return NULL;
    ends = heap_find_pairs(source.data, (uintptr_t)source.data + size, SIZE_MAX);
    if (!ends.count)
        return NULL;
    lines_hide((struct span){source.data, LINE_LIMIT});
    return pad((char *)source.data + LINE_LIMIT);
}

/* Once the lexer has left the start of the source, Clang reads there for two reasons: the program
 * includes itself, or a diagnostic quotes line 1. The tripwire gives both away. It is the longest
 * line that Clang quotes, so that no column lies beyond its end. */
static void lay_tripwire(void)
{
    struct span directive = span_of("#include \"" REREAD_MARK "\"");
    char *line = (char *)source.data;
    memcpy(line, directive.data, directive.size);
    line[LEAST_PADDING] = '\n';
}

/* Clang also reads to the end of the source as soon as it first needs the number of a line. Only if
 * the lexer has taken the padding's directive is it the lexer that has come to the edge. */
static bool has_parsed(void)
{
    for (size_t i = 0; i < ends.count; i++)
        WORDS_FOREACH (word, ends.blocks[i], 1)
            if (*word - (uintptr_t)padding.data - strlen("#line") < padding.size)
                return true;
    return false;
}

/* An entry of the table of identifiers is a length, a pointer and the text. */
static bool has_seen_identifier(struct span identifier)
{
    HEAP_FOREACH (block)
        WORDS_FOREACH (word, block, 3) {
            struct span rest = span_from(block, (size_t)((const char *)&word[2] - block.data));
            if (word[0] == identifier.size && rest.size > identifier.size &&
                span_starts(rest, identifier) && !rest.data[identifier.size])
                return true;
        }
    return false;
}

/* ---- The program's name. ---- */

/* Clang tells a program its name only as the "presumed" name of a place in the source, which a
 * #line sets for all that follows. The name comes before the first line of code, so no declaration
 * or expression has a place that keeps the placeholder. A directive before that can ask for the
 * name only at once, by __FILE__ or its kin, and Clang then has a copy of it in quotes. */
static bool can_rename(const struct naming *naming)
{
    for (struct heap_match match = {0}; heap_find_text(&match, naming->placeholder);)
        if (match.at[naming->placeholder.size + naming->parts.extension.size] == '"')
            return false;
    return span_contains(span_of(naming->path), "/input/"); /* and is not that of an output */
}

static char *give_name(const struct naming *naming, char *end)
{
    return end + sprintf(end, "#line 1 \"%s\"\n", naming_real_path(naming));
}

/* ---- Name expressions. ---- */

/* hiprtc appends numbered declarations to the source for each, in which it may have removed the
 * blanks. None can be added during a compile, so its text for a sample serves as the pattern. */
#define SAMPLE PLACEHOLDER " sample"
#define SQUEEZED_SAMPLE PLACEHOLDER "sample"
#define SAMPLE_SOURCE PLACEHOLDER "source"

static struct span pattern;

static void reserve_expressions(struct request *stand_in)
{
    (void)stand_in;
    heap_use(true);
    hiprtc_begin_program(SAMPLE_SOURCE, SAMPLE);
    heap_use(false);
    HEAP_FOREACH (block)
        if (span_starts(block, span_of(SAMPLE_SOURCE "\n")))
            pattern = span_of(xstring(span_of(block.data + strlen(SAMPLE_SOURCE))));
}

static struct span squeezed(struct span expression)
{
    struct buffer text = {0};
    for (size_t i = 0; i < expression.size; i++)
        buffer_append(&text, &expression.data[i], !isspace((unsigned char)expression.data[i]));
    return xspan(&text);
}

static struct span replaced(struct span text, const char *part, struct span replacement)
{
    struct buffer out = {0};
    buffer_append_replacing(&out, text, part, replacement);
    return xspan(&out);
}

/* Returns NULL for one that is repeated, or has an & or a bracket, which hiprtc may cut off. */
static char *append_expressions(char *end, struct spans expressions)
{
    struct span seen[EXPRESSION_LIMIT];
    for (size_t i = 0; i < expressions.count; i++) {
        seen[i] = squeezed(expressions.items[i]);
        if (strpbrk(seen[i].data, "&()"))
            return NULL;
        for (size_t j = 0; j < i; j++)
            if (span_equal(seen[i], seen[j]))
                return NULL;
        struct span text = replaced(pattern, "_1", span_of(xformat("_%zu", i + 1)));
        text = replaced(replaced(text, SAMPLE, expressions.items[i]), SQUEEZED_SAMPLE, seen[i]);
        end = mempcpy(end, text.data, text.size);
    }
    return expressions.count && !pattern.size ? NULL : end;
}

static bool lower_names(const struct request *request, struct result *result)
{
    struct spans expressions = request->name_expressions;
    struct spans keys = {xcalloc(expressions.count, sizeof(struct span)), expressions.count};
    for (size_t i = 0; i < keys.count; i++)
        keys.items[i] = span_contains(pattern, "\"" SAMPLE) ? expressions.items[i]
                                                            : squeezed(expressions.items[i]);
    return !keys.count ||
           (result->verdict == VERDICT_OK &&
            comgr_lower_names(result->outputs[OUTPUT_HSACO], keys, &result->lowered));
}

/* ---- The end. ---- */

static struct buffer unit_ids; /* where the copies of its placeholder are */

static bool on_stop(void)
{
    lay_tripwire();
    unit_ids.size = 0;
    for (struct heap_match match = {0}; heap_find_text(&match, hiprtc_unit_id(NULL));)
        strings_push(&unit_ids, match.at);
    return !unit_ids.failed && has_parsed();
}

/* Returns the name of the next directive, or the token that is in its place. */
static struct token next_directive(struct lexer *lexer)
{
    struct token token = lexer_next(lexer);
    while (token.kind == TOKEN_DIRECTIVE || token.kind == TOKEN_DIRECTIVE_END)
        token = lexer_next(lexer);
    return token;
}

/* Clang warns of a misspelt include guard only if no directive, such as the padding's, precedes it.
 */
static bool may_have_misspelt_guard(struct span text)
{
    struct lexer lexer = lexer_start(text);
    struct token token = next_directive(&lexer);
    if (token_is(&token, "if"))
        token = lexer_next(&lexer);
    if (!TOKEN_IS_ANY(&token, "ifndef", "!", "not"))
        return false;
    struct span tested = {0};
    for (; token.in_directive && token.kind != TOKEN_DIRECTIVE_END; token = lexer_next(&lexer))
        if (token.kind == TOKEN_NAME)
            tested = token.text;
    token = next_directive(&lexer);
    return token_is(&token, "define") && !span_equal(lexer_next(&lexer).text, tested);
}

static bool finish(char *end, const struct request *request, struct request *stand_in)
{
    (void)stand_in;
    struct span unit_id = hiprtc_unit_id(request);
    size_t count;
    for (char **copy = strings_in(&unit_ids, &count); count; count--)
        memcpy(*copy++, unit_id.data, unit_id.size);
    end = append_expressions(end, request->name_expressions);
    if (!end || may_have_misspelt_guard(request->source))
        return false;
    *end = '\0';
    heap_pairs_set(&ends, (uintptr_t)end);
    return lines_install_table(source.data);
}

const struct snapshot_ops hiprtc_snapshot_ops = {
    .first_header = "hiprtc_runtime.h",
    .find_source = find_source,
    .pad = pad,
    .begin_text = begin_text,
    /* Every added line has the number 0. Unused macros are listed by a hash of their offsets. */
    .doubtful_in_log = STRINGS(":0:", "-Wunused-macros"),
    .on_stop = on_stop,
    .has_seen_identifier = has_seen_identifier,
    .can_rename = can_rename,
    .rename = give_name,
    .reserve_expressions = reserve_expressions,
    .finish = finish,
    .lower_names = lower_names,
};
