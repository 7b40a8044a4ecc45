#include "server/worker/token_walk.h"

#include "server/base/alloc.h"

static void read_ahead(struct token_walk *walk)
{
    walk->directive_follows = false;
    walk->after = lexer_next(&walk->lexer);
    if (walk->is_macro_body) {
        if (walk->after.kind == TOKEN_DIRECTIVE_END)
            walk->after = (struct token){.kind = TOKEN_END};
        return;
    }
    while (walk->after.in_directive && walk->after.kind != TOKEN_END) {
        walk->directive_follows = true;
        walk->after = lexer_next(&walk->lexer);
    }
}

struct token_walk token_walk_start(struct lexer lexer)
{
    struct token_walk walk = {.lexer = lexer, .is_macro_body = lexer.in_directive};
    read_ahead(&walk);
    return walk;
}

const struct parenthesis *token_walk_innermost(const struct token_walk *walk)
{
    if (!walk->open.count)
        return NULL;
    return &walk->open.items[walk->open.count - 1];
}

/* Records what the walk's token does to the open parentheses. */
static void pass_token(struct token_walk *walk)
{
    const struct token *token = &walk->token;
    if (token_is(token, "(")) {
        XARRAY_PUSH(&walk->open,
                    (struct parenthesis){.opener = walk->before, .has_plain_arguments = true});
        return;
    }
    if (!walk->open.count) {
        if (token_is(token, ")"))
            walk->has_unopened_parenthesis = true;
        return;
    }
    struct parenthesis *innermost = &walk->open.items[walk->open.count - 1];
    if (token_is(token, ")")) {
        walk->last_closed = innermost->opener;
        walk->open.count--;
    } else if (token_is(token, ",")) {
        innermost->commas++;
    } else if (token_is(token, "__FILE__")) {
        innermost->has_file_argument = true;
    } else if (token->kind == TOKEN_PUNCTUATOR && TOKEN_IS_ANY(token, "{", "[", "<", "<<<")) {
        innermost->has_plain_arguments = false;
    }
}

bool token_walk_next(struct token_walk *walk)
{
    pass_token(walk);
    if (walk->after.kind == TOKEN_END) {
        ARRAY_FREE(&walk->open);
        return false;
    }
    if (walk->directive_follows)
        ARRAY_FOREACH (struct parenthesis, each, &walk->open)
            each->has_plain_arguments = false;
    walk->before = walk->token;
    walk->token = walk->after;
    read_ahead(walk);
    return true;
}
