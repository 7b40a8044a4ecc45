#include "rewrite/hipify/pass.h"

struct change *pass_change(struct pass *pass, const struct token *token)
{
    unsigned *number = &pass->change_of[token - pass->tokens.items];
    if (!*number) {
        ARRAY_PUSH(&pass->changes, (struct change){0});
        if (pass->changes.failed)
            return &pass->spare;
        *number = (unsigned)pass->changes.count;
    }
    return &pass->changes.items[*number - 1];
}

bool pass_is_settled(struct pass *pass, const struct token *token)
{
    return pass->change_of[token - pass->tokens.items] &&
           (pass_change(pass, token)->instead || pass_change(pass, token)->is_kept);
}

struct span pass_spelling(struct pass *pass, const struct token *token)
{
    return token_spelling(token, &pass->scratch);
}

void pass_warn(struct pass *pass, enum topic topic, const struct token *token, const char *fault)
{
    if (pass->warned[topic] != token->line)
        diagnose(pass->diagnostics, SEVERITY_WARNING, token->line, "%.*s %s",
                 SPAN_ARG(pass_spelling(pass, token)), fault);
    pass->warned[topic] = token->line;
}

bool token_among(const struct token *token, const char *words)
{
    if (!token->text.size || !*token->text.data)
        return false;
    for (const char *at = words; (at = strchr(at, *token->text.data)); at++) {
        char word[32] = "";
        size_t size = strcspn(at, " ");
        if ((at == words || at[-1] == ' ') && size < sizeof word &&
            token_is(token, memcpy(word, at, size)))
            return true;
    }
    return false;
}
