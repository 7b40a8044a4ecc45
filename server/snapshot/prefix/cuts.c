#include "server/snapshot/prefix/cuts.h"

#include <ctype.h>

/* Returns `source` up to the first text that a compiler might read differently from the lexer.
 * Compilers disagree about a carriage return without a line feed. The lexer does not know the
 * trigraphs and the digraph that can start a directive or splice two lines. */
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

/* Returns the value of a short decimal number with no leading zero, and otherwise 0. */
static int plain_line_number(const struct token *token)
{
    enum { DIGIT_LIMIT = 7, DECIMAL = 10 };
    if (token->kind != TOKEN_NUMBER || token->text.size > DIGIT_LIMIT || token->text.data[0] == '0')
        return 0;
    for (size_t i = 0; i < token->text.size; i++)
        if (!isdigit((unsigned char)token->text.data[i]))
            return 0;
    return (int)token_number(token, DECIMAL);
}

/* Like follow_directive(), for a #line that starts on `line`. Compilers disagree about the next
 * line's number if the directive itself takes several lines. */
static bool follow_line_directive(struct cut_search *search, unsigned line, struct token *token,
                                  struct cut *next)
{
    *token = lexer_next(&search->lexer);
    int number = plain_line_number(token);
    *token = lexer_next(&search->lexer);
    next->after_line_directive = true;
    next->renumbering = number - ((int)line + 1);
    return number && token->kind == TOKEN_DIRECTIVE_END && token->line == line &&
           !search->conditionals && !search->brackets;
}

/* Reads the rest of a directive, notes its effect in `search` and `next`, and leaves the
 * directive's last token in `token`. Returns false if the search must end. */
static bool follow_directive(struct cut_search *search, struct token *token, struct cut *next)
{
    unsigned line = token->line;
    *token = lexer_next(&search->lexer);
    if (token->kind == TOKEN_NUMBER)
        return false;
    if (token_is(token, "line"))
        return follow_line_directive(search, line, token, next);
    if (TOKEN_IS_ANY(token, "if", "ifdef", "ifndef"))
        search->conditionals++;
    else if (token_is(token, "endif"))
        search->conditionals--;
    else if (token_is(token, "include"))
        next->after_include = true;
    else if (!TOKEN_IS_ANY(token, "define", "undef", "elif", "else"))
        next->after_code = true;
    while (token->kind != TOKEN_DIRECTIVE_END && token->kind != TOKEN_UNENDED)
        *token = lexer_next(&search->lexer);
    return token->kind == TOKEN_DIRECTIVE_END;
}

/* Notes the effect of `token` in `search` and `next`. Returns false if the search must end. */
static bool follow_token(struct cut_search *search, struct token *token, struct cut *next)
{
    if (token->kind == TOKEN_DIRECTIVE)
        return follow_directive(search, token, next);
    if (token->kind == TOKEN_PUNCTUATOR) {
        if (TOKEN_IS_ANY(token, "(", "[", "{"))
            search->brackets++;
        else if (TOKEN_IS_ANY(token, ")", "]", "}"))
            search->brackets--;
    }
    next->after_code = true;
    if (token_is(token, "__global__"))
        next->after_kernel = true;
    return token->kind != TOKEN_END && token->kind != TOKEN_UNENDED;
}

/* Returns the start of the next line, if only blanks or a // comment remain on the lexer's line.
 * Otherwise returns NULL. */
static const char *next_line(const struct lexer *lexer)
{
    const char *end = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
    if (!end)
        return NULL;
    struct span rest = {lexer->at, (size_t)(end - lexer->at)};
    while (rest.size && rest.data[0] && strchr(" \t\r", rest.data[0]))
        rest = span_from(rest, 1);
    if (!rest.size || (span_starts(rest, span_of("//")) && !span_contains(rest, "\\")))
        return end + 1;
    return NULL;
}

static bool is_last_on_line(const struct lexer *lexer, const struct token *token)
{
    struct lexer ahead = *lexer;
    struct token next = lexer_next(&ahead);
    return next.line > token->line || next.kind == TOKEN_END;
}

bool cuts_next(struct cut_search *search)
{
    struct cut next = search->cut;
    next.after_include = false;
    for (;;) {
        struct token token = lexer_next(&search->lexer);
        if (!follow_token(search, &token, &next) || search->brackets < 0 ||
            search->conditionals < 0) {
            search->lexer = lexer_start(span_of(""));
            return false;
        }
        bool ends_construct = token.kind == TOKEN_DIRECTIVE_END || TOKEN_IS_ANY(&token, ";", "}");
        if (!ends_construct || search->brackets || search->conditionals || token.spliced ||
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
