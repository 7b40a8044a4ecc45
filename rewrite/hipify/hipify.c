#include "rewrite/hipify/hipify.h"

#include <stdlib.h>

#include "rewrite/edit.h"
#include "rewrite/hipify/pass.h"

bool hipify_target_has_32_lanes(struct span target)
{
    /* RDNA, with 32 lanes, starts at gfx10. GCN and CDNA, which end at gfx9, have 64 lanes. */
    return span_starts(target, span_of("gfx1"));
}

/* ---- The first walk, which records changes. ---- */

static void enter_directive(struct pass *pass, const struct token *hash)
{
    const struct token *keyword = hash + 1, *end = token_partner(hash);
    pass->directive = hash;
    if (token_is(keyword, "define") && keyword + 1 < end) {
        const struct token *body = keyword + 2;
        bool has_parameters = token_is(body, "(") && !body->spaced && token_partner(body);
        if (has_parameters)
            body = token_partner(body) + 1;
        pass->body = body;
    }
    conditions_visit_architecture(pass, keyword, end);
}

static void visit_name(struct pass *pass, const struct token *name)
{
    if (token_is(name, "__CUDA_ARCH__")) {
        if (!pass->directive)
            conditions_visit_architecture(pass, name, name);
    } else if (token_among(name, "asm __asm __asm__")) {
        assembly_visit(pass, name);
    } else if (pass->watches_operators && token_is(name, "operator")) {
        operators_visit(pass, name);
    } else if (token_is(name, "__launch_bounds__")) {
        launch_visit_bounds(pass, name);
    } else if (pass->options.is_for_hiprtc && token_among(name, "int8_t int64_t uint64_t")) {
        integer_types_visit(pass, name);
    } else {
        names_visit(pass, name);
    }
}

static void walk(struct pass *pass)
{
    struct lanes lanes = lanes_start(pass);
    pass->watches_operators = operators_may_clash(pass);
    untranslated_note_declarations(pass);
    conditions_keep_hip_branches(pass);
    for (const struct token *token = pass->tokens.items; token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_DIRECTIVE && token_among(token + 1, "error warning"))
            token += token->reach; /* #error and #warning hold prose, not code */
        else if (token->kind == TOKEN_DIRECTIVE)
            enter_directive(pass, token);
        else if (token->kind == TOKEN_DIRECTIVE_END)
            pass->directive = pass->body = NULL;
        else if (token->kind == TOKEN_HEADER)
            names_visit_header(pass, token);
        else if (token->kind == TOKEN_NAME)
            visit_name(pass, token);
        else if (token->kind == TOKEN_PUNCTUATOR)
            launch_visit(pass, token);
        lanes_visit(pass, &lanes, token);
    }
}

/* ---- The second walk, which writes the result. ---- */

/* Drops the spaces before `token`, unless the spaces are indentation or follow a comment. */
static void close_gap(struct editor *editor, const struct token *token)
{
    const char *gap = token[-1].text.data + token[-1].text.size;
    for (const char *at = gap; at < token->text.data; at++)
        if (*at != ' ')
            return;
    edit_copy(editor, gap);
    editor->rest = span_from(editor->rest, (size_t)(token->text.data - gap));
}

static void write_changes(struct pass *pass, struct span source, struct buffer *out)
{
    struct editor editor = {out, source};
    for (size_t i = 0; i < pass->tokens.count; i++) {
        if (!pass->change_of[i])
            continue;
        const struct token *token = &pass->tokens.items[i];
        const struct change *change = pass_change(pass, token);
        if (change->tight)
            close_gap(&editor, token);
        if (change->before)
            edit_insert_before(&editor, token, change->before);
        if (change->instead) {
            edit_insert_before(&editor, token, change->instead);
            buffer_append(out, change->ending.data, change->ending.size);
            edit_replace(&editor, token, token, "");
        }
    }
    edit_finish(&editor);
}

bool hipify(struct span source, struct hipify_options options, struct buffer *out,
            struct diagnostics *diagnostics)
{
    struct pass pass = {.options = options, .diagnostics = diagnostics};
    struct diagnostics ignored = {.log = &pass.scratch};
    unsigned errors = diagnostics->errors;
    if (options.is_fragment)
        tokens_read(&pass.tokens, source, &ignored);
    else
        tokens_read(&pass.tokens, source, diagnostics);
    if (diagnostics->errors == errors) {
        if (pass.tokens.items)
            pass.change_of = calloc(pass.tokens.count + 1, sizeof(unsigned));
        if (pass.change_of) {
            walk(&pass);
            write_changes(&pass, source, out);
        }
        if (!pass.change_of || pass.changes.failed || pass.scratch.failed || out->failed)
            diagnose(diagnostics, SEVERITY_ERROR, 0, "out of memory");
    }
    free(pass.change_of);
    ARRAY_FREE(&pass.changes);
    buffer_free(&pass.scratch);
    tokens_free(&pass.tokens);
    return diagnostics->errors == errors;
}
