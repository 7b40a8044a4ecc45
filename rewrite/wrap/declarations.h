/* Cuts a transcript into the declarations at namespace scope, and checks its brackets on the way.
 * It knows no more of C++ than that takes. */
#ifndef REWRITE_WRAP_DECLARATIONS_H
#define REWRITE_WRAP_DECLARATIONS_H

#include "rewrite/linemarks.h"

enum declaration_kind {
    DECLARATION_END, /* of the transcript, or at unbalanced brackets */
    DECLARATION_PLAIN,
    DECLARATION_OPEN,  /* `namespace a {` or `extern "C" {` */
    DECLARATION_CLOSE, /* and its `}` */
    DECLARATION_DIRECTIVE,
};

/* It lasts until the next is read. */
struct declaration {
    enum declaration_kind kind;
    /* token_partner() works on these. A `#pragma gpu` or `#pragma gpu_target` is among them as one
     * TOKEN_DIRECTIVE, whose text is that word. */
    const struct token *first, *end;
    const struct place *places; /* one for each token */
    bool interrupts;            /* this directive stands within another declaration */
    struct step step;           /* the last that went into it; for a directive, that alone */
};

/* Set the first two, and leave the rest zero. */
struct declarations {
    struct linemarks reader;
    struct diagnostics diagnostics;
    struct buffer tokens, places, brackets, path;
    size_t scopes; /* how many of the open brackets are those of DECLARATION_OPEN */
    bool complete; /* the tokens have been handed out */
};

struct declaration declarations_next(struct declarations *all);
/* Returns false if memory ran out along the way. */
bool declarations_finish(struct declarations *all);

/* Diagnostics about the file of this place. */
struct diagnostics *declarations_at(struct declarations *all, struct place place);

/* The `(` of the parameters, if the tokens up to `end` declare a function; or NULL. */
const struct token *declared_parameters(const struct token *first, const struct token *end);

/* Whether any of these is among the tokens up to `end`, outside their brackets. */
bool tokens_have(const struct token *first, const struct token *end, const char *const *texts);
#define TOKENS_HAVE(first, end, ...) \
    tokens_have(first, end, (const char *const[]){__VA_ARGS__, NULL})

/* For walking over tokens: returns the next one, past a whole group if this opens one, and keeps
 * count of the open angle brackets. */
const struct token *token_skip(const struct token *token, int *angles);

#endif
