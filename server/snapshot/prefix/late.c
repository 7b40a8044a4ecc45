#include "server/snapshot/prefix/late.h"

#include <ctype.h>
#include <sys/param.h>

#include "common/files.h"
#include "common/text.h"
#include "server/base/alloc.h"
#include "server/snapshot/prefix/cuts.h"

/* A snapshot cannot serve a source with a byte-order mark, which makes the compiler read the file
 * another way, nor a source with a NUL, at which the compiler stops reading. */
const char *request_find_unfitness(const struct request *request)
{
    enum { LARGEST_SOURCE = 4 << 20 };
    struct span source = request->source;
    if (source.size > LARGEST_SOURCE)
        return "the source is over 4 MiB";
    if (source.size && (text_may_have_mark(source) || memchr(source.data, '\0', source.size)))
        return "the source has a byte order mark or a NUL";
    if (request->name_expressions.count > EXPRESSION_LIMIT)
        return "there are too many name expressions";
    return NULL;
}

bool request_can_resume(const struct request *request)
{
    return !request->links && !request->view &&
           !(request->traits & (TRAIT_BYPASS | TRAIT_NO_SNAPSHOT)) && request->source.size &&
           !request_find_unfitness(request);
}

size_t source_class(size_t size)
{
    size_t limit = 128 << 10;
    while (limit < size)
        limit *= 8;
    return limit;
}

/* Whether `text` consists of letters, digits and the characters in `beside_alphanumerics`. */
static bool has_only(struct span text, const char *beside_alphanumerics)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) &&
            (!text.data[i] || !strchr(beside_alphanumerics, text.data[i])))
            return false;
    return true;
}

/* Whether a -D is simple enough to mean the same as a #define. A name with a leading underscore is
 * reserved for the compiler, whose driver may act on the option. */
static bool is_plain(const struct define *define)
{
    return define->name.size && isalpha((unsigned char)define->name.data[0]) &&
           has_only(define->name, "_") && has_only(define->value, "_.+-*()<>: ");
}

/* Parses the option at `index` into `define`. Returns false unless the option is a simple -D. */
static bool parse_define(struct define *define, struct spans options, size_t index)
{
    struct span text = options.items[index];
    *define = (struct define){.index = index, .width = 1};
    if (span_is(text, "-D") && index + 1 < options.count)
        text = options.items[index + define->width++];
    else if (span_starts(text, span_of("-D")))
        text = span_from(text, strlen("-D"));
    else if (span_starts(text, span_of("--define-macro=")))
        text = span_from(text, strlen("--define-macro="));
    else
        return false;
    bool has_value = span_contains(text, "=");
    define->name = span_cut(&text, '=');
    define->value = span_of("1");
    if (has_value)
        define->value = text;
    return is_plain(define);
}

/* Whether taking the -D out could change the meaning of the options around the -D. That is so if
 * the -D may be the argument of the previous option, or if the next word is not an option, and so
 * could become that argument. */
static bool is_entangled(const struct define *define, struct spans options)
{
    size_t next = define->index + define->width;
    struct span before = span_of("");
    if (define->index)
        before = options.items[define->index - 1];
    return (span_starts(before, span_of("-X")) && !span_contains(before, "=")) ||
           span_is(before, "-mllvm") || span_is(before, "-I") ||
           (next < options.count && !span_starts(options.items[next], span_of("-")));
}

/* Whether `word` mentions the macro `name`, as any spelling of -D or -U would. A match inside a
 * longer identifier or inside a path does not count. */
static bool is_named_in(struct span word, struct span name)
{
    const char *end = word.data + word.size;
    for (const char *at = word.data;
         word.size && (at = memmem(at, (size_t)(end - at), name.data, name.size)); at++) {
        struct span before = {word.data, (size_t)(at - word.data)};
        struct span after = {at + name.size, 0}; /* the next character, if there is any */
        if (after.data < end)
            after.size = 1;
        bool starts = !before.size || !has_only(span_from(before, before.size - 1), "_/") ||
                      (before.size > 1 && at[-2] == '-' && strchr("DU", at[-1]));
        if (starts && (!after.size || !has_only(after, "_/")))
            return true;
    }
    return false;
}

/* Whether another option, or a variable of the compiler's environment, mentions the same macro. */
static bool is_named_elsewhere(const struct define *define, const struct request *request)
{
    for (size_t i = 0; i < request->options.count; i++)
        if ((define->line || i != define->index + define->width - 1) &&
            is_named_in(request->options.items[i], define->name))
            return true;
    for (size_t i = 0; i < request->toolchain.environment.count; i++)
        if (is_named_in(request->toolchain.environment.items[i], define->name))
            return true;
    return false;
}

static bool can_define_late(const struct request *request)
{
    enum { OPTION_LIMIT = 512 }; /* the work is quadratic */
    return !(request->traits & TRAIT_COUNTS_LINES) && request->options.count <= OPTION_LIMIT;
}

void defines_find(struct defines *defines, const struct request *request)
{
    struct spans options = request->options;
    defines->count = 0;
    if (!can_define_late(request))
        return;
    for (size_t i = 0; i < options.count && defines->count < DEFINE_LIMIT; i++) {
        struct define *define = &defines->items[defines->count];
        if (parse_define(define, options, i) && !is_entangled(define, options) &&
            !is_named_elsewhere(define, request))
            defines->count++;
    }
}

/* Returns the start of `source`, in which leading #defines are looked for. That part ends before
 * any backslash, since compilers disagree about which backslashes splice lines. */
static struct span head_of(struct span source)
{
    enum { HEAD_LIMIT = 16 << 10 };
    source.size = MIN(source.size, HEAD_LIMIT);
    return span_cut(&source, '\\');
}

/* Parses the directive that the token `hash` opens in `head` into `define`. Returns false unless
 * the directive is a simple #define that has a line to itself. */
static bool parse_leading(struct define *define, struct span head, const struct token *hash)
{
    size_t offset = (size_t)(hash->text.data - head.data);
    struct span rest = span_from(head, offset);
    if ((offset && head.data[offset - 1] != '\n') || !span_contains(rest, "\n") ||
        !span_starts(rest, span_of(DEFINE_KEYWORD)))
        return false;
    struct span text = span_from(span_cut(&rest, '\n'), strlen(DEFINE_KEYWORD));
    rest = text;
    struct span name = span_cut(&rest, ' ');
    *define = (struct define){name, span_from(text, name.size), .line = (int)hash->line,
                              .offset = offset};
    return is_plain(define);
}

static size_t line_size_of(const struct define *leading)
{
    return strlen(DEFINE_KEYWORD) + leading->name.size + leading->value.size;
}

void defines_add_leading(struct defines *defines, const struct request *request)
{
    if (!can_define_late(request))
        return;
    struct span head = head_of(request->source);
    struct lexer lexer = cuts_begin(head).lexer;
    size_t emptied = 0;
    while (defines->count < DEFINE_LIMIT) {
        struct token hash = lexer_next(&lexer);
        struct token token = lexer_next(&lexer);
        if (hash.kind != TOKEN_DIRECTIVE || !token_is(&token, "define"))
            return;
        while (token.in_directive && token.kind != TOKEN_DIRECTIVE_END)
            token = lexer_next(&lexer);
        struct define define;
        if (!parse_leading(&define, head, &hash) || defines_named(defines, define.name) ||
            is_named_elsewhere(&define, request))
            continue;
        define.offset -= emptied;
        emptied += line_size_of(&define);
        defines->items[defines->count++] = define;
    }
}

bool defines_agree(const struct define *a, const struct define *b)
{
    return a->line == b->line && span_equal(a->value, b->value);
}

const struct define *defines_named(const struct defines *defines, struct span name)
{
    for (size_t i = 0; i < defines->count; i++)
        if (span_equal(defines->items[i].name, name))
            return &defines->items[i];
    return NULL;
}

struct spans options_without(const struct request *request, const struct defines *defines)
{
    struct spans rest = {xcalloc(request->options.count, sizeof(struct span)), 0};
    const struct define *next = defines->items;
    for (size_t i = 0; i < request->options.count; i++)
        if (next < defines->items + defines->count && !next->line && next->index == i)
            i += next++->width - 1;
        else
            rest.items[rest.count++] = request->options.items[i];
    return rest;
}

struct span source_without(struct span source, const struct defines *defines,
                           struct buffer *storage)
{
    struct span rest = source;
    for (size_t i = 0; i < defines->count; i++) {
        const struct define *define = &defines->items[i];
        if (!define->line)
            continue;
        size_t kept = define->offset - xspan(storage).size;
        buffer_append(storage, rest.data, kept);
        rest = span_from(rest, kept + line_size_of(define));
    }
    if (rest.size == source.size)
        return source;
    buffer_append(storage, rest.data, rest.size);
    return xspan(storage);
}

struct name_parts name_split(struct span name)
{
    if (!name.size)
        return (struct name_parts){.directory = name};
    struct span base = path_base(name);
    struct span stem = {base.data, base.size - path_extension(base).size};
    if (!stem.size || stem.size > STEM_LIMIT || base.size - stem.size > EXTENSION_LIMIT ||
        strchr("-.", stem.data[0]) || !has_only(name, "_.+-/"))
        return (struct name_parts){.directory = name};
    return (struct name_parts){path_directory(name), stem, span_from(base, stem.size)};
}
