/* The preprocessing tokens of C, C++ and CUDA, for every rewriter.
 *
 * Nothing is expanded or left out: each branch of each conditional is read, and so is each macro's
 * body. Blanks and comments are what lies between tokens. Any bytes will do, and the time is linear
 * in their number. Trigraphs and digraphs are not recognised.
 *
 * lexer_next() gives one token at a time and allocates nothing. tokens_read() gives them all, with
 * their brackets matched. */
#ifndef REWRITE_LEXER_H
#define REWRITE_LEXER_H

#include "rewrite/diagnostic.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING, /* with its prefix; raw ones too */
    TOKEN_CHARACTER,
    TOKEN_HEADER,        /* <x.h> or "x.h", after #include or in __has_include() */
    TOKEN_PUNCTUATOR,    /* the longest, `<<<` and `>>>` among them; or any stray byte */
    TOKEN_DIRECTIVE,     /* the `#` that opens one */
    TOKEN_DIRECTIVE_END, /* empty, just before its newline; there always is one */
    TOKEN_OPEN_QUOTE,    /* a quote and the rest of its line, as in `#error don't` */
    TOKEN_UNENDED,       /* a comment or raw string, and the rest of the source */
};

struct token {
    struct span text; /* as it stands in the source, line splices and all */
    unsigned line;    /* the physical line that it starts on, from 1 */
    int reach;        /* how many tokens away its partner is: see token_partner() */
    enum token_kind kind;
    bool in_directive; /* from TOKEN_DIRECTIVE to TOKEN_DIRECTIVE_END, both included */
    bool spaced;       /* a blank, a comment or a newline comes before it */
    bool spliced;      /* it holds a backslash-newline */
};

/* Copy one to look ahead. */
struct lexer {
    const char *at, *end;
    const char *counted; /* `line` is right for this place */
    unsigned line;
    bool line_is_new, in_directive;
    enum { EXPECT_ANY, EXPECT_KEYWORD, EXPECT_PARENTHESIS, EXPECT_HEADER } expect;
};

struct lexer lexer_start(struct span source);
/* At the end, and ever after, returns TOKEN_END. */
struct token lexer_next(struct lexer *lexer);

/* Both see through line splices. */
bool token_is(const struct token *token, const char *text);
/* Returns the token's own text where it can, and otherwise a copy that lasts until `scratch` is
 * next used. */
struct span token_spelling(const struct token *token, struct buffer *scratch);

/* The list ends with NULL. */
bool token_is_any(const struct token *token, const char *const *texts);
#define TOKEN_IS_ANY(token, ...) token_is_any(token, (const char *const[]){__VA_ARGS__, NULL})

/* The value of the digits that a number starts with, as strtoull() would read them in `base`. */
unsigned long long token_number(const struct token *token, int base);

/* Appends the tokens from `first` to `last` on one line, without comments. */
void tokens_print(struct buffer *out, const struct token *first, const struct token *last);

struct tokens {
    struct token *items; /* a TOKEN_END lies before the first and after the last */
    size_t count;
};

/* Fails, with a diagnostic, on an unended comment, on a bracket or a conditional that has no
 * partner, and when memory runs out. The tokens point into `source`. Free them whether or not it
 * fails; those that can be paired are paired even then.
 *
 * Each branch of a conditional starts from the brackets that were open at its #if. A bracket is not
 * blamed where `#if 0` hides it, or where a macro or a second conditional could supply its partner.
 * Those in a directive are matched among themselves, and need not balance. */
bool tokens_read(struct tokens *tokens, struct span source, struct diagnostics *diagnostics);
void tokens_free(struct tokens *tokens);

/* For one of ([{}]), the other of the pair; where branches offer several, the first. For a
 * TOKEN_DIRECTIVE, its TOKEN_DIRECTIVE_END, and the reverse. NULL if there is none. */
static inline const struct token *token_partner(const struct token *token)
{
    return token->reach ? token + token->reach : NULL;
}

#endif
