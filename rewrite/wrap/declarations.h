/* Splits a transcript into its declarations at namespace scope, and checks on the way that the
 * brackets balance. The reader understands only as much C++ as that takes. */
#ifndef REWRITE_WRAP_DECLARATIONS_H
#define REWRITE_WRAP_DECLARATIONS_H

#include "common/array.h"
#include "rewrite/linemarks.h"

enum declaration_kind {
    DECLARATION_END, /* the transcript has ended, or its brackets do not balance */
    DECLARATION_PLAIN,
    DECLARATION_OPEN,  /* `namespace a {` or `extern "C" {` */
    DECLARATION_CLOSE, /* the `}` that ends a DECLARATION_OPEN */
    DECLARATION_DIRECTIVE,
};

/* The pointers are valid until the next declarations_next(). */
struct declaration {
    enum declaration_kind kind;
    /* The tokens, on which token_partner() works. A `#pragma gpu` or `#pragma gpu_target` appears
     * as a single TOKEN_DIRECTIVE, whose text is "gpu" or "gpu_target". */
    const struct token *first, *end;
    const struct place *places; /* the place of each token */
    bool interrupts;            /* this directive stands within another declaration */
    struct step step;           /* the declaration's last step; a directive's only step */
};

/* The reader of declarations. Set the first two fields, and leave the rest zero. */
struct declarations {
    struct linemarks reader;
    struct diagnostics diagnostics;
    ARRAY(struct token) tokens; /* of the declaration so far */
    ARRAY(struct place) places; /* of each token */
    ARRAY(struct open_bracket) brackets;
    struct buffer path; /* scratch space for the file's name in `diagnostics` */
    size_t scopes;      /* how many of the open brackets belong to a DECLARATION_OPEN */
    bool complete;      /* `tokens` have been returned, so the next call starts afresh */
};

struct declaration declarations_next(struct declarations *all);
/* Frees what `all` holds. Returns false if memory ran out at any point. */
bool declarations_finish(struct declarations *all);

/* Returns the reader's diagnostics, set to name the file of `place`. */
struct diagnostics *declarations_at(struct declarations *all, struct place place);

/* If the tokens up to `end` declare a function, returns the `(` of its parameters. Otherwise
 * returns NULL. */
const struct token *declared_parameters(const struct token *first, const struct token *end);

/* Whether any of `texts` is among the tokens up to `end`, outside any brackets. */
bool tokens_have(const struct token *first, const struct token *end, const char *const *texts);
#define TOKENS_HAVE(first, end, ...) \
    tokens_have(first, end, (const char *const[]){__VA_ARGS__, NULL})

/* Returns the token after `token`, or after the closing bracket if `token` opens brackets. Keeps
 * `*angles` at the number of open angle brackets. */
const struct token *token_skip(const struct token *token, int *angles);

#endif
