#include "rewrite/lexer.h"

#include <stdlib.h>

#include "common/text.h"

enum { NO_MORE = -1, RAW_DELIMITER_LIMIT = 16, NUMBER_LIMIT = 64 };

/* Characters, as they are once lines have been spliced. */

static bool is_blank(int c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v' || c == '\0';
}

static bool is_digit(int c)
{
    return c >= '0' && c <= '9';
}

static bool is_in_name(int c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || c >= 0x80;
}

/* Like gcc and clang, allows blanks between the backslash and the newline. */
static const char *past_splices(const char *at, const char *end)
{
    while (at < end && *at == '\\') {
        const char *next = at + 1;
        while (next < end && (*next == ' ' || *next == '\t' || *next == '\r'))
            next++;
        if (next == end || *next != '\n')
            break;
        at = next + 1;
    }
    return at;
}

static inline int peek(const struct lexer *lexer)
{
    const char *at = lexer->at;
    if (at < lexer->end && *at == '\\')
        at = past_splices(at, lexer->end);
    return at < lexer->end ? (unsigned char)*at : NO_MORE;
}

static inline int take(struct lexer *lexer)
{
    if (lexer->at < lexer->end && *lexer->at == '\\')
        lexer->at = past_splices(lexer->at, lexer->end);
    return lexer->at < lexer->end ? (unsigned char)*lexer->at++ : NO_MORE;
}

/* Takes all of `text`, or nothing. */
static bool accept(struct lexer *lexer, const char *text)
{
    const char *start = lexer->at;
    while (*text && take(lexer) == (unsigned char)*text)
        text++;
    if (*text)
        lexer->at = start;
    return !*text;
}

static bool line_goes_on(const struct lexer *lexer)
{
    int c = peek(lexer);
    return c != '\n' && c != NO_MORE;
}

/* What lies between tokens. */

static bool skip_block_comment(struct lexer *lexer)
{
    for (int c; (c = take(lexer)) != NO_MORE;)
        if (c == '*' && accept(lexer, "/"))
            return true;
    return false;
}

/* Stops at a token, at the newline that ends a directive, or at a comment that never ends. */
static void skip_space(struct lexer *lexer, struct token *token)
{
    for (;; token->spaced = true) {
        const char *start = lexer->at = past_splices(lexer->at, lexer->end);
        int c = peek(lexer);
        if (is_blank(c) || (c == '\n' && !lexer->in_directive)) {
            lexer->line_is_new |= c == '\n';
            lexer->at++;
        } else if (c == '/' && accept(lexer, "//")) {
            while (line_goes_on(lexer))
                take(lexer);
        } else if (c != '/' || !accept(lexer, "/*") || !skip_block_comment(lexer)) {
            lexer->at = start;
            return;
        }
    }
}

/* Tokens. Each function starts after the first character. */

static enum token_kind scan_quoted(struct lexer *lexer, int closer, enum token_kind kind)
{
    while (line_goes_on(lexer)) {
        int c = take(lexer);
        if (c == closer)
            return kind;
        if (c == '\\' && kind != TOKEN_HEADER && line_goes_on(lexer))
            take(lexer);
    }
    return TOKEN_OPEN_QUOTE;
}

/* Between the quotes, a backslash-newline is just two characters. */
static enum token_kind scan_raw_string(struct lexer *lexer)
{
    char closer[RAW_DELIMITER_LIMIT + 2] = ")";
    size_t size = 1;
    const char *at = lexer->at;
    while (at < lexer->end && size <= RAW_DELIMITER_LIMIT && !strchr("()\\ \t\r\n", *at))
        closer[size++] = *at++;
    if (at == lexer->end || *at != '(')
        return scan_quoted(lexer, '"', TOKEN_STRING);
    closer[size++] = '"';
    const char *found = memmem(at, (size_t)(lexer->end - at), closer, size);
    lexer->at = found ? found + size : lexer->end;
    return found ? TOKEN_STRING : TOKEN_UNENDED;
}

bool token_is_any(const struct token *token, const char *const *texts)
{
    while (*texts && !token_is(token, *texts))
        texts++;
    return *texts;
}

static enum token_kind scan_name(struct lexer *lexer, const char *start)
{
    static const char *const prefixes[] = {"L", "u", "U", "u8", NULL};
    static const char *const raw_prefixes[] = {"R", "LR", "uR", "UR", "u8R", NULL};
    int c;
    while (is_in_name(c = peek(lexer)))
        take(lexer);
    if (c != '"' && c != '\'')
        return TOKEN_NAME;

    struct token name = {.text = {start, (size_t)(lexer->at - start)}, .spliced = true};
    if (token_is_any(&name, prefixes))
        return scan_quoted(lexer, take(lexer), c == '"' ? TOKEN_STRING : TOKEN_CHARACTER);
    if (token_is_any(&name, raw_prefixes) && accept(lexer, "\""))
        return scan_raw_string(lexer);
    return TOKEN_NAME;
}

static enum token_kind scan_number(struct lexer *lexer)
{
    for (int last = 0;;) {
        const char *start = lexer->at;
        int c = take(lexer);
        bool after_exponent = last == 'e' || last == 'E' || last == 'p' || last == 'P';
        if (!is_in_name(c) && c != '.' && !(after_exponent && (c == '+' || c == '-')) &&
            !(c == '\'' && is_in_name(peek(lexer)))) {
            lexer->at = start;
            return TOKEN_NUMBER;
        }
        last = c;
    }
}

static enum token_kind scan_punctuator(struct lexer *lexer, int first)
{
    static const char *const longest_first[] = {
        "<<<", ">>>", "<<=", ">>=", "<=>", "->*", "...", "::", "->", "##",
        "<<",  ">>",  "<=",  ">=",  "==",  "!=",  "&&",  "||", "++", "--",
        "+=",  "-=",  "*=",  "/=",  "%=",  "&=",  "|=",  "^=", ".*"};
    int second = peek(lexer);
    if (is_in_name(second) || is_blank(second) || second == '\n')
        return TOKEN_PUNCTUATOR;
    for (size_t i = 0; i < COUNT_OF(longest_first); i++)
        if (longest_first[i][0] == first && accept(lexer, longest_first[i] + 1))
            break;
    return TOKEN_PUNCTUATOR;
}

static enum token_kind scan(struct lexer *lexer)
{
    const char *start = lexer->at;
    if (!line_goes_on(lexer))
        return lexer->in_directive ? TOKEN_DIRECTIVE_END : TOKEN_END;
    int c = take(lexer);
    if (lexer->expect == EXPECT_HEADER && (c == '<' || c == '"'))
        return scan_quoted(lexer, c == '<' ? '>' : '"', TOKEN_HEADER);
    if (is_digit(c) || (c == '.' && is_digit(peek(lexer))))
        return scan_number(lexer);
    if (is_in_name(c))
        return scan_name(lexer, start);
    if (c == '"' || c == '\'')
        return scan_quoted(lexer, c, c == '"' ? TOKEN_STRING : TOKEN_CHARACTER);
    if (c == '#' && lexer->line_is_new && peek(lexer) != '#')
        return TOKEN_DIRECTIVE;
    if (c == '/' && peek(lexer) == '*') {
        lexer->at = lexer->end;
        return TOKEN_UNENDED;
    }
    return scan_punctuator(lexer, c);
}

/* A header's name is a token only in certain places: elsewhere, <a//b> holds a comment. */
static void follow_directive(struct lexer *lexer, const struct token *token)
{
    static const char *const includes[] = {"include", "include_next", "import", NULL};
    static const char *const probes[] = {"__has_include", "__has_include_next", NULL};
    if (token->kind == TOKEN_DIRECTIVE)
        lexer->expect = EXPECT_KEYWORD;
    else if ((lexer->expect == EXPECT_KEYWORD && token_is_any(token, includes)) ||
             (lexer->expect == EXPECT_PARENTHESIS && token_is(token, "(")))
        lexer->expect = EXPECT_HEADER;
    else
        lexer->expect = token_is_any(token, probes) ? EXPECT_PARENTHESIS : EXPECT_ANY;
    lexer->in_directive = token->kind != TOKEN_DIRECTIVE_END;
}

static bool is_raw_string(const struct token *token)
{
    struct span text = token->text;
    return token->kind == TOKEN_STRING && span_contains(span_cut(&text, '"'), "R");
}

static unsigned count_lines_to(struct lexer *lexer, const char *place)
{
    unsigned lines = 0;
    for (; lexer->counted < place; lexer->counted++)
        lines += *lexer->counted == '\n';
    lexer->line += lines;
    return lines;
}

struct lexer lexer_start(struct span source)
{
    source = text_skip_utf8_mark(source);
    if (!source.data)
        source.data = "";
    const char *at = source.data;
    return (struct lexer){at, at + source.size, at, .line = 1, .line_is_new = true};
}

struct token lexer_next(struct lexer *lexer)
{
    struct token token = {0};
    skip_space(lexer, &token);
    const char *start = lexer->at;
    token.kind = scan(lexer);
    token.text = (struct span){start, (size_t)(lexer->at - start)};
    if (token.kind == TOKEN_DIRECTIVE_END && start > lexer->counted && start[-1] == '\r')
        token.text.data--;

    count_lines_to(lexer, start);
    token.line = lexer->line;
    token.spliced = count_lines_to(lexer, lexer->at) && !is_raw_string(&token);
    token.in_directive = lexer->in_directive || token.kind == TOKEN_DIRECTIVE;
    if (token.in_directive)
        follow_directive(lexer, &token);
    lexer->line_is_new = false;
    return token;
}

static struct lexer lexer_within(const struct token *token)
{
    return (struct lexer){.at = token->text.data, .end = token->text.data + token->text.size};
}

bool token_is(const struct token *token, const char *text)
{
    if (!token->spliced)
        return token->text.size && *token->text.data == *text && span_is(token->text, text);
    struct lexer lexer = lexer_within(token);
    return accept(&lexer, text) && peek(&lexer) == NO_MORE;
}

static void append_spelling(struct buffer *out, const struct token *token)
{
    if (!token->spliced) {
        buffer_append(out, token->text.data, token->text.size);
        return;
    }
    struct lexer lexer = lexer_within(token);
    while (take(&lexer) != NO_MORE)
        buffer_append(out, lexer.at - 1, 1);
}

struct span token_spelling(const struct token *token, struct buffer *scratch)
{
    if (!token->spliced)
        return token->text;
    scratch->size = 0;
    append_spelling(scratch, token);
    return buffer_span(scratch);
}

/* On a copy, since no NUL need follow the source. */
unsigned long long token_number(const struct token *token, int base)
{
    char digits[NUMBER_LIMIT + 1] = "";
    struct lexer lexer = lexer_within(token);
    for (int size = 0, c; size < NUMBER_LIMIT && (c = take(&lexer)) != NO_MORE;)
        if (c != '\'')
            digits[size++] = (char)c;
    return strtoull(digits, NULL, base);
}

void tokens_print(struct buffer *out, const struct token *first, const struct token *last)
{
    for (const struct token *token = first; token <= last; token++) {
        if (token > first && token->spaced)
            buffer_append(out, " ", 1);
        append_spelling(out, token);
    }
}
