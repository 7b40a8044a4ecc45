/* Walks through the tokens of a file or of a macro's body, and keeps track of each token's
 * neighbours and of the parentheses around the token. In a file, the walk passes over directives,
 * and so sees every branch of every #if. This runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_TOKEN_WALK_H
#define SERVER_WORKER_TOKEN_WALK_H

#include "common/array.h"
#include "rewrite/lexer.h"

/* A parenthesis that is open. */
struct parenthesis {
    struct token opener; /* the token before the parenthesis, such as a function's name */
    unsigned commas;     /* so far, not counting those in inner parentheses */
    /* Each comma so far is sure to end an argument. False after a directive, and after a bracket
     * of another kind, since that bracket may hold commas of its own. */
    bool has_plain_arguments;
    bool has_file_argument; /* __FILE__ has come, outside any inner parentheses */
};

struct token_walk {
    struct token before, token, after; /* TOKEN_END where there is none */
    struct lexer lexer;                /* just past `after` */
    bool is_macro_body;
    bool directive_follows;         /* a directive lies between `token` and `after` */
    ARRAY(struct parenthesis) open; /* the parentheses around `token`, outermost first */
    struct token last_closed;       /* the opener of the last parenthesis that was closed */
    bool has_unopened_parenthesis;  /* a `)` so far has had no partner */
};

/* Starts before the next token of `lexer`. If the lexer is inside a directive, the walk ends with
 * that directive. */
struct token_walk token_walk_start(struct lexer lexer);
/* Moves to the next token. Returns false, and frees the walk, if there is none. */
bool token_walk_next(struct token_walk *walk);
/* Returns the innermost parenthesis around the walk's token, or NULL. */
const struct parenthesis *token_walk_innermost(const struct token_walk *walk);

#endif
