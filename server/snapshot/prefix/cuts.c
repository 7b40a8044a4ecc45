#include "server/snapshot/prefix/cuts.h"

/* Compilers differ on a carriage return that has no line feed; and the lexer knows neither the
 * trigraphs nor the digraph that can make a directive or a splice. */
static struct span certain_part(struct span source)
{
    for (size_t i = 0; i + 1 < source.size; i++) {
        char first = source.data[i];
        char second = source.data[i + 1];
        if ((first == '\r' && second != '\n') || (first == '%' && second == ':') ||
            (first == '?' && second == '?' && i + 2 < source.size &&
             strchr("=/", source.data[i + 2])))
            return (struct span){source.data, i};
    }
    return source;
}

struct cut_search cuts_begin(struct span source)
{
    source = certain_part(source);
    return (struct cut_search){.source = source, .lexer = lexer_start(source)};
}

/* Reads to the directive's end, which it leaves in `token`. */
static bool follow_directive(struct cut_search *search, struct token *token, struct cut *next)
{
    *token = lexer_next(&search->lexer);
    if (token->kind == TOKEN_NUMBER || token_is(token, "line"))
        return false;
    search->conditionals += TOKEN_IS_ANY(token, "if", "ifdef", "ifndef") - token_is(token, "endif");
    next->after_include |= token_is(token, "include");
    next->after_code |= !TOKEN_IS_ANY(token, "include", "define", "undef", "if", "ifdef", "ifndef",
                                      "elif", "else", "endif");
    while (token->kind != TOKEN_DIRECTIVE_END && token->kind != TOKEN_UNENDED)
        *token = lexer_next(&search->lexer);
    return token->kind == TOKEN_DIRECTIVE_END;
}

static bool follow(struct cut_search *search, struct token *token, struct cut *next)
{
    if (token->kind == TOKEN_DIRECTIVE)
        return follow_directive(search, token, next);
    if (token->kind == TOKEN_PUNCTUATOR)
        search->brackets += TOKEN_IS_ANY(token, "(", "[", "{") - TOKEN_IS_ANY(token, ")", "]", "}");
    next->after_code = true;
    next->after_kernel |= token_is(token, "__global__");
    return token->kind != TOKEN_END && token->kind != TOKEN_UNENDED;
}

/* The start of the next line, if only blanks or a // comment come before it; or NULL. */
static const char *next_line(const struct lexer *lexer)
{
    const char *end = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
    if (!end)
        return NULL;
    struct span rest = {lexer->at, (size_t)(end - lexer->at)};
    while (rest.size && rest.data[0] && strchr(" \t\r", rest.data[0]))
        rest = span_from(rest, 1);
    bool ends = !rest.size || (span_starts(rest, span_of("//")) && !span_contains(rest, "\\"));
    return ends ? end + 1 : NULL;
}

static bool is_last_on_line(const struct lexer *lexer, const struct token *token)
{
    struct lexer ahead = *lexer;
    struct token next = lexer_next(&ahead);
    return next.line > token->line || next.kind == TOKEN_END;
}

bool cuts_next(struct cut_search *search)
{
    struct cut next = {.after_kernel = search->cut.after_kernel,
                       .after_code = search->cut.after_code};
    for (;;) {
        struct token token = lexer_next(&search->lexer);
        if (!follow(search, &token, &next) || search->brackets < 0 || search->conditionals < 0) {
            search->lexer = lexer_start(span_of(""));
            return false;
        }
        bool concludes = token.kind == TOKEN_DIRECTIVE_END || TOKEN_IS_ANY(&token, ";", "}");
        if (!concludes || search->brackets || search->conditionals || token.spliced ||
            !is_last_on_line(&search->lexer, &token))
            continue;
        const char *start = next_line(&search->lexer);
        if (start) {
            next.line = (int)token.line;
            next.offset = (size_t)(start - search->source.data);
            search->cut = next;
            return true;
        }
    }
}
