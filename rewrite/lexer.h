/* Splits C, C++ and CUDA into preprocessing tokens, for every rewriter.
 *
 * Nothing is expanded or left out: the lexer reads each branch of each conditional, and each
 * macro's body. Blanks and comments are not tokens, but lie between tokens. Any bytes are accepted,
 * and the time is linear in the source's size. Trigraphs and digraphs are not recognised.
 *
 * lexer_next() returns a token at a time, and allocates nothing. tokens_read() returns all the
 * tokens, with their brackets paired. */
#ifndef REWRITE_LEXER_H
#define REWRITE_LEXER_H

#include "rewrite/diagnostic.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING, /* includes any prefix; raw strings too */
    TOKEN_CHARACTER,
    TOKEN_HEADER,        /* <x.h> or "x.h", after #include or in __has_include() */
    TOKEN_PUNCTUATOR,    /* the longest match, including `<<<` and `>>>`; or a stray byte */
    TOKEN_DIRECTIVE,     /* the `#` that opens a directive */
    TOKEN_DIRECTIVE_END, /* empty, just before the newline; every directive has this token */
    TOKEN_OPEN_QUOTE,    /* a quote and the rest of its line, as in `#error don't` */
    TOKEN_UNENDED,       /* an unended comment or raw string, up to the end of the source */
};

struct token {
    struct span text; /* as written in the source, including line splices */
    unsigned line;    /* the physical line on which the token starts, counted from 1 */
    int reach;        /* the offset in tokens to the partner, or 0; see token_partner() */
    enum token_kind kind;
    bool in_directive; /* from TOKEN_DIRECTIVE to TOKEN_DIRECTIVE_END, both included */
    bool spaced;       /* a blank, a comment or a newline precedes the token */
    bool spliced;      /* the text contains a backslash-newline */
};

/* A position in a source. Copy the struct to look ahead. */
struct lexer {
    const char *at, *end;
    const char *counted; /* newlines up to here have been counted in `line` */
    unsigned line;
    bool line_is_new, in_directive;
    enum { EXPECT_ANY, EXPECT_KEYWORD, EXPECT_PARENTHESIS, EXPECT_HEADER } expect;
};

struct lexer lexer_start(struct span source);
/* Returns the next token. At the end of the source, every call returns TOKEN_END. */
struct token lexer_next(struct lexer *lexer);

/* Whether `token` is spelled `text`, ignoring line splices. */
bool token_is(const struct token *token, const char *text);
/* Returns the text of `token` without line splices. For a spliced token the result is a copy, which
 * is valid until `scratch` is next used. */
struct span token_spelling(const struct token *token, struct buffer *scratch);

/* Whether `token` is any of `texts`, a list that ends with NULL. */
bool token_is_any(const struct token *token, const char *const *texts);
#define TOKEN_IS_ANY(token, ...) token_is_any(token, (const char *const[]){__VA_ARGS__, NULL})

/* Returns the value of the leading digits of a number token, as strtoull() reads digits in
 * `base`. */
unsigned long long token_number(const struct token *token, int base);

/* Appends the tokens from `first` to `last`, inclusive, on a single line and without comments. */
void tokens_print(struct buffer *out, const struct token *first, const struct token *last);

struct tokens {
    struct token *items; /* a TOKEN_END lies before the first and after the last */
    size_t count;
};

/* Reads all of `source` into `tokens`, which point into `source`, and pairs the brackets. Fails
 * with a diagnostic on an unended comment, on a bracket or conditional that has no partner, and
 * when memory runs out. Even after a failure, the brackets that can be paired are paired, and the
 * caller must call tokens_free().
 *
 * Each branch of a conditional starts from the brackets that were open at the #if. An unpaired
 * bracket is no error under `#if 0`, or where a macro or a second conditional could supply the
 * partner. The brackets in a directive are paired only with each other, and need not balance. */
bool tokens_read(struct tokens *tokens, struct span source, struct diagnostics *diagnostics);
void tokens_free(struct tokens *tokens);

/* Returns the partner of `token`, or NULL if there is none. A bracket's partner is the matching
 * bracket; where several branches offer a match, the first. A TOKEN_DIRECTIVE and its
 * TOKEN_DIRECTIVE_END are partners too. */
static inline const struct token *token_partner(const struct token *token)
{
    if (!token->reach)
        return NULL;
    return token + token->reach;
}

/* Returns the last token of the brackets or directive that `token` opens; or else `token`. */
static inline const struct token *token_group_end(const struct token *token)
{
    if (token->reach > 0)
        return token + token->reach;
    return token;
}

/* If `token` is a `(` with a partner, returns the `)`. Otherwise returns NULL. */
static inline const struct token *token_closing_parenthesis(const struct token *token)
{
    if (!token_is(token, "("))
        return NULL;
    return token_partner(token);
}

#endif
