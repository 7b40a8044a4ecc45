#include "rewrite/wrap/launch.h"

#include "rewrite/edit.h"

static bool is_launch_pragma(const struct token *token)
{
    return token->kind == TOKEN_DIRECTIVE && token_is(token + 1, "pragma") &&
           token_is(token + 2, "gpu");
}

/* Whether the tokens from `clause` up to `end` are `stream(EXPRESSION)`. */
static bool is_stream_clause(const struct token *clause, const struct token *end)
{
    return token_is(clause, "stream") && token_is(clause + 1, "(") &&
           token_partner(clause + 1) == end - 1 && end - clause > 3;
}

/* If `token` starts a statement such as `a::f(...);`, returns the token `f`. Otherwise returns
 * NULL. */
static const struct token *callee_of(const struct token *token)
{
    if (token_is(token, "::"))
        token++;
    while (token->kind == TOKEN_NAME && token_is(token + 1, "::"))
        token += 2;
    if (token->kind != TOKEN_NAME)
        return NULL;
    const struct token *close = token_closing_parenthesis(token + 1);
    if (!close || !token_is(close + 1, ";"))
        return NULL;
    return token;
}

static void rewrite_launch(struct editor *editor, const struct token *pragma,
                           struct diagnostics *diagnostics)
{
    const struct token *clause = pragma + 3;
    const struct token *end = pragma + pragma->reach;
    const struct token *callee = callee_of(end + 1);
    if (clause != end && !is_stream_clause(clause, end)) {
        diagnose(diagnostics, SEVERITY_ERROR, pragma->line,
                 "#pragma gpu takes nothing but stream(EXPRESSION)");
        return;
    }
    if (!callee) {
        diagnose(diagnostics, SEVERITY_ERROR, pragma->line,
                 "#pragma gpu must stand above a call, such as f(lo, hi);");
        return;
    }
    struct buffer launch = {0};
    buffer_printf(&launch, "DEVICE_LAUNCH(");
    tokens_print(&launch, callee, callee);
    if (clause != end) {
        buffer_printf(&launch, ", ");
        tokens_print(&launch, clause + 1, end - 1);
    }
    buffer_printf(&launch, ")");
    edit_replace(editor, pragma, end - 1, "");
    edit_replace(editor, end + 1, callee, buffer_span(&launch).data);
    editor->out->failed |= launch.failed;
    buffer_free(&launch);
}

bool launches_rewrite(struct buffer *out, struct span source, struct diagnostics *diagnostics)
{
    struct editor editor = {out, source};
    struct tokens tokens;
    unsigned errors = diagnostics->errors;
    if (tokens_read(&tokens, source, diagnostics))
        for (const struct token *token = tokens.items; token->kind != TOKEN_END; token++)
            if (is_launch_pragma(token))
                rewrite_launch(&editor, token, diagnostics);
    edit_finish(&editor);
    tokens_free(&tokens);
    return diagnostics->errors == errors;
}

void marks_erase(struct buffer *out, struct span source)
{
    struct editor editor = {out, source};
    struct lexer lexer = lexer_start(source);
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        struct lexer ahead = lexer;
        struct token keyword = lexer_next(&ahead);
        struct token subject = lexer_next(&ahead);
        if (token_is(&keyword, "pragma") && token_is(&subject, "gpu_target") &&
            lexer_next(&ahead).kind == TOKEN_DIRECTIVE_END)
            edit_replace(&editor, &token, &subject, "");
    }
    edit_finish(&editor);
}
