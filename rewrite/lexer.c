/* The lexer of lexer.h. The source is never copied: peek() and take() step over each line splice,
 * a backslash before a newline, as they read, and everything else is built on those two. */
#include "rewrite/lexer.h"

#include <stdlib.h>

#include "common/text.h"

enum { NO_MORE = -1, RAW_DELIMITER_LIMIT = 16, NUMBER_LIMIT = 64 };

/* ---- Reading characters, with line splices left out. ---- */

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

/* Returns the first position from `at` on that does not start a line splice. Like GCC and Clang,
 * allows blanks between the backslash and the newline. */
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

/* Returns the next character without consuming the character, or NO_MORE at the end. */
static inline int peek(const struct lexer *lexer)
{
    const char *at = lexer->at;
    if (at < lexer->end && *at == '\\')
        at = past_splices(at, lexer->end);
    if (at >= lexer->end)
        return NO_MORE;
    return (unsigned char)*at;
}

/* Consumes and returns the next character, or returns NO_MORE at the end. */
static inline int take(struct lexer *lexer)
{
    if (lexer->at < lexer->end && *lexer->at == '\\')
        lexer->at = past_splices(lexer->at, lexer->end);
    if (lexer->at >= lexer->end)
        return NO_MORE;
    return (unsigned char)*lexer->at++;
}

/* If the source continues with `text`, consumes `text` and returns true. */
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

/* ---- Skipping blanks and comments. ---- */

/* Consumes the rest of a block comment. Returns false if the comment never ends. */
static bool skip_block_comment(struct lexer *lexer)
{
    for (int c; (c = take(lexer)) != NO_MORE;)
        if (c == '*' && accept(lexer, "/"))
            return true;
    return false;
}

/* Skips blanks and comments, and sets `token->spaced` if there are any. Stops at a token, at the
 * newline that ends a directive, or at a comment that never ends. */
static void skip_space(struct lexer *lexer, struct token *token)
{
    for (;; token->spaced = true) {
        const char *start = lexer->at = past_splices(lexer->at, lexer->end);
        int c = peek(lexer);
        if (is_blank(c) || (c == '\n' && !lexer->in_directive)) {
            if (c == '\n')
                lexer->line_is_new = true;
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

/* ---- Scanning tokens. Each scan_*() function starts after the token's first character, consumes
 * the rest of the token, and returns the token's kind. ---- */

/* Scans up to `closer`, and returns `kind`. Returns TOKEN_OPEN_QUOTE if the line ends first. */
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

/* Scans a string or a character constant, whose opening `quote` has been consumed. */
static enum token_kind scan_literal(struct lexer *lexer, int quote)
{
    if (quote == '"')
        return scan_quoted(lexer, quote, TOKEN_STRING);
    return scan_quoted(lexer, quote, TOKEN_CHARACTER);
}

/* Scans a raw string, after the opening quote. Reads the bytes directly, because a raw string has
 * no line splices. */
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
    if (!found) {
        lexer->at = lexer->end;
        return TOKEN_UNENDED;
    }
    lexer->at = found + size;
    return TOKEN_STRING;
}

bool token_is_any(const struct token *token, const char *const *texts)
{
    while (*texts && !token_is(token, *texts))
        texts++;
    return *texts;
}

/* Scans an identifier, or a literal if the identifier turns out to be a prefix such as u8 or R. */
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
        return scan_literal(lexer, take(lexer));
    if (token_is_any(&name, raw_prefixes) && accept(lexer, "\""))
        return scan_raw_string(lexer);
    return TOKEN_NAME;
}

/* Scans a preprocessing number, which includes any suffix, exponent and digit separators. */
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
    if (!line_goes_on(lexer)) {
        if (lexer->in_directive)
            return TOKEN_DIRECTIVE_END;
        return TOKEN_END;
    }
    int c = take(lexer);
    if (lexer->expect == EXPECT_HEADER && c == '<')
        return scan_quoted(lexer, '>', TOKEN_HEADER);
    if (lexer->expect == EXPECT_HEADER && c == '"')
        return scan_quoted(lexer, '"', TOKEN_HEADER);
    if (is_digit(c) || (c == '.' && is_digit(peek(lexer))))
        return scan_number(lexer);
    if (is_in_name(c))
        return scan_name(lexer, start);
    if (c == '"' || c == '\'')
        return scan_literal(lexer, c);
    if (c == '#' && lexer->line_is_new && peek(lexer) != '#')
        return TOKEN_DIRECTIVE;
    if (c == '/' && peek(lexer) == '*') {
        lexer->at = lexer->end;
        return TOKEN_UNENDED;
    }
    return scan_punctuator(lexer, c);
}

/* Notes what may follow `token` in a directive. A header's name is a single token only after
 * #include or __has_include(. Anywhere else, <a//b> holds a comment. */
static void follow_directive(struct lexer *lexer, const struct token *token)
{
    static const char *const includes[] = {"include", "include_next", "import", NULL};
    static const char *const probes[] = {"__has_include", "__has_include_next", NULL};
    if (token->kind == TOKEN_DIRECTIVE)
        lexer->expect = EXPECT_KEYWORD;
    else if ((lexer->expect == EXPECT_KEYWORD && token_is_any(token, includes)) ||
             (lexer->expect == EXPECT_PARENTHESIS && token_is(token, "(")))
        lexer->expect = EXPECT_HEADER;
    else if (token_is_any(token, probes))
        lexer->expect = EXPECT_PARENTHESIS;
    else
        lexer->expect = EXPECT_ANY;
    lexer->in_directive = token->kind != TOKEN_DIRECTIVE_END;
}

static bool is_raw_string(const struct token *token)
{
    struct span text = token->text;
    return token->kind == TOKEN_STRING && span_contains(span_cut(&text, '"'), "R");
}

/* Brings the lexer's line number up to `place`. Returns how many newlines were passed. */
static unsigned count_lines_to(struct lexer *lexer, const char *place)
{
    unsigned lines = 0;
    for (; lexer->counted < place; lexer->counted++)
        if (*lexer->counted == '\n')
            lines++;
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
    /* With CRLF line ends, a directive ends before the CR. */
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

/* Returns a lexer for reading the characters of `token` without line splices. */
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

/* Parses a copy of the digits, since strtoull() needs a NUL and the source may have none. */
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
