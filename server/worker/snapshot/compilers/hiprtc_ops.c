/* The snapshot operations (server/worker/snapshot/ops.h) for hiprtc, whose front end is Clang.
 *
 * hiprtc writes the source to a file for Clang. Clang reads a file into the heap, instead of
 * mapping it, if the file is a whole number of pages long, as the stand-in's source is. Clang's
 * buffer object and its lexer each hold pointers to the start and the end of that copy.
 *
 * The padding is a #line directive and a run of spaces. Those add lines to the source, which
 * clang_lines.h hides from Clang. */
#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rewrite/lexer.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/comgr.h"
#include "server/worker/compilers/hiprtc.h"
#include "server/worker/compilers/hiprtc_unit_id.h"
#include "server/worker/memory/heap.h"
#include "server/worker/snapshot/compilers/clang_lines.h"
#include "server/worker/snapshot/heap_search.h"
#include "server/worker/snapshot/ops.h"

/* To Clang, the directives that follow the padding are the end of the program's line before the
 * padding. Clang quotes no line for a diagnostic beyond column 4096. For a smaller column, Clang
 * would index that line out of bounds. */
enum { LEAST_PADDING = 4096 };

static struct span source;             /* Clang's copy */
static struct heap_pairs end_pointers; /* where Clang keeps the end of `source` */
static struct span padding;            /* the latest padding that was written */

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

/* The heap holds several copies of the source. Clang's copy is the only copy that does not start
 * its block: the buffer object comes first. */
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
    end_pointers = heap_find_pairs(source.data, (uintptr_t)source.data + size, SIZE_MAX);
    if (!end_pointers.count)
        return NULL;
    lines_hide((struct span){source.data, LINE_LIMIT});
    return pad((char *)source.data + LINE_LIMIT);
}

/* Writes a tripwire into line 1. Once the lexer has left the start of the source, Clang reads
 * there again for only two reasons: the program includes itself, or a diagnostic quotes line 1.
 * The tripwire reveals both. The tripwire is as long as the longest line that Clang quotes, so
 * that no quoted column lies beyond its end. */
static void lay_tripwire(void)
{
    struct span directive = span_of("#include \"" REREAD_MARK "\"");
    char *line = (char *)source.data;
    memcpy(line, directive.data, directive.size);
    line[LEAST_PADDING] = '\n';
}

/* Clang also reaches the edge when it scans the whole source to number the lines. The fault came
 * from the lexer only if the lexer's object points into the padding, past the padding's
 * directive. */
static bool lexer_is_in_padding(void)
{
    for (size_t i = 0; i < end_pointers.count; i++)
        WORDS_FOREACH (word, end_pointers.blocks[i], 1)
            if (*word - (uintptr_t)padding.data - strlen("#line") < padding.size)
                return true;
    return false;
}

/* An entry in Clang's table of identifiers is a length, a pointer, and then the identifier's
 * text. */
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

/* A program learns its name from Clang only as the file name of a source location, which a #line
 * directive sets for all that follows. The real name is given before the first line of code, so
 * no declaration or expression has a location with the placeholder. An earlier directive can use
 * the name only on the spot, through __FILE__ or a similar macro, and Clang then holds a quoted
 * copy of the name. */
static bool can_rename(const struct naming *naming)
{
    for (struct heap_match match = {0}; heap_find_text(&match, naming->placeholder);)
        if (match.at[naming->placeholder.size + naming->parts.extension.size] == '"')
            return false;
    /* The latest path with the placeholder must be the source's, and not an output's. */
    return span_contains(span_of(naming->path), "/input/");
}

static char *give_name(const struct naming *naming, char *end)
{
    return end + sprintf(end, "#line 1 \"%s\"\n", naming_real_path(naming));
}

/* ---- Name expressions. ---- */

/* For each name expression, hiprtc appends numbered declarations to the source, and may remove
 * the expression's blanks there. No expression can be added during a compile, so finish()
 * appends the declarations itself. The text that hiprtc generates for a sample expression is the
 * template. */
#define SAMPLE PLACEHOLDER " sample"
#define SQUEEZED_SAMPLE PLACEHOLDER "sample"
#define SAMPLE_SOURCE PLACEHOLDER "source"

static struct span expression_template;

static void reserve_expressions(struct request *stand_in)
{
    (void)stand_in;
    heap_use(true);
    hiprtc_begin_program(SAMPLE_SOURCE, SAMPLE);
    heap_use(false);
    HEAP_FOREACH (block)
        if (span_starts(block, span_of(SAMPLE_SOURCE "\n")))
            expression_template = span_of(xstring(span_of(block.data + strlen(SAMPLE_SOURCE))));
}

static struct span without_blanks(struct span expression)
{
    struct buffer text = {0};
    for (size_t i = 0; i < expression.size; i++)
        if (!isspace((unsigned char)expression.data[i]))
            buffer_append(&text, &expression.data[i], 1);
    return xspan(&text);
}

static struct span replaced(struct span text, const char *part, struct span replacement)
{
    struct buffer out = {0};
    buffer_append_replacing(&out, text, part, replacement);
    return xspan(&out);
}

/* Writes the declarations for `expressions` at `end`, and returns the new end. Returns NULL if
 * there is no template, if an expression is repeated, or if an expression has an & or a
 * parenthesis, which hiprtc may cut off. */
static char *append_expressions(char *end, struct spans expressions)
{
    assert(expressions.count <= EXPRESSION_LIMIT);
    if (expressions.count && !expression_template.size)
        return NULL;
    struct span seen[EXPRESSION_LIMIT];
    for (size_t i = 0; i < expressions.count; i++) {
        seen[i] = without_blanks(expressions.items[i]);
        if (strpbrk(seen[i].data, "&()"))
            return NULL;
        for (size_t j = 0; j < i; j++)
            if (span_equal(seen[i], seen[j]))
                return NULL;
        struct span text = replaced(expression_template, "_1", span_of(xformat("_%zu", i + 1)));
        text = replaced(replaced(text, SAMPLE, expressions.items[i]), SQUEEZED_SAMPLE, seen[i]);
        end = mempcpy(end, text.data, text.size);
    }
    return end;
}

/* hiprtc does not know the expressions that finish() has appended, so comgr is asked directly.
 * The code object spells each expression the way that the template quotes the sample. */
static bool lower_names(const struct request *request, struct result *result)
{
    struct spans expressions = request->name_expressions;
    if (!expressions.count)
        return true;
    if (result->verdict != VERDICT_OK)
        return false;
    bool keeps_blanks = span_contains(expression_template, "\"" SAMPLE);
    struct spans keys = {xcalloc(expressions.count, sizeof(struct span)), expressions.count};
    for (size_t i = 0; i < keys.count; i++) {
        keys.items[i] = expressions.items[i];
        if (!keeps_blanks)
            keys.items[i] = without_blanks(expressions.items[i]);
    }
    return comgr_lower_names(result->outputs[OUTPUT_HSACO], keys, &result->lowered);
}

/* ---- Stopping and finishing. ---- */

/* The copies of the placeholder unit id in the heap, which finish() overwrites with the real id. */
static ARRAY(char *) unit_ids;

static bool on_stop(void)
{
    lay_tripwire();
    unit_ids.count = 0;
    for (struct heap_match match = {0}; heap_find_text(&match, span_of(PLACEHOLDER_UNIT_ID));)
        ARRAY_PUSH(&unit_ids, match.at);
    return !unit_ids.failed && lexer_is_in_padding();
}

/* Returns the token that names the next directive, or the next ordinary token if that comes
 * first. */
static struct token next_directive(struct lexer *lexer)
{
    struct token token = lexer_next(lexer);
    while (token.kind == TOKEN_DIRECTIVE || token.kind == TOKEN_DIRECTIVE_END)
        token = lexer_next(lexer);
    return token;
}

/* Returns whether `text` opens with an #ifndef of one name and a #define of another. Clang warns
 * of such a misspelt include guard only if no directive precedes the guard, and the padding's
 * does. */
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
    assert(unit_id.size == strlen(PLACEHOLDER_UNIT_ID));
    for (size_t i = 0; i < unit_ids.count; i++)
        memcpy(unit_ids.items[i], unit_id.data, unit_id.size);
    end = append_expressions(end, request->name_expressions);
    if (!end || may_have_misspelt_guard(request->source))
        return false;
    *end = '\0';
    heap_pairs_set(&end_pointers, (uintptr_t)end);
    return lines_install_table(source.data);
}

const struct snapshot_ops hiprtc_snapshot_ops = {
    .first_header = "hiprtc_runtime.h",
    .find_source = find_source,
    .pad = pad,
    .begin_text = begin_text,
    /* A diagnostic on an added line has the line number 0. Clang lists unused macros in the order
     * of a hash of their offsets, which the padding changes. */
    .doubtful_in_log = STRINGS(":0:", "-Wunused-macros"),
    .on_stop = on_stop,
    .has_seen_identifier = has_seen_identifier,
    .can_rename = can_rename,
    .rename = give_name,
    .reserve_expressions = reserve_expressions,
    .finish = finish,
    .lower_names = lower_names,
};
