#include "rewrite/hipify/hipify.h"

#include <stdlib.h>

#include "rewrite/edit.h"
#include "rewrite/hipify/pass.h"

bool hipify_target_has_32_lanes(struct span target)
{
    /* RDNA starts at gfx10. GCN and CDNA, which end at gfx9, have 64. */
    return span_starts(target, span_of("gfx1"));
}

/* ---- Inline assembly. ---- */

/* Nearly every PTX instruction has a dot in it, as in mov.u32. The host's and AMD's do not. */
static bool looks_like_ptx(struct span text)
{
    for (size_t i = 1; i + 1 < text.size; i++)
        if (text.data[i] == '.' && text.data[i - 1] >= 'a' && text.data[i + 1] >= 'a')
            return true;
    return span_contains(text, "\"trap;") || span_contains(text, "\"exit;") ||
           span_contains(text, "\"brkpt;");
}

static void visit_assembly(struct pass *pass, const struct token *keyword)
{
    const struct token *token = keyword + 1;
    token += token_among(token, "volatile __volatile __volatile__");
    if (!token_is(token, "("))
        return;
    bool is_ptx = false;
    while ((++token)->kind == TOKEN_STRING || token->kind == TOKEN_NAME || token_is(token, "#"))
        is_ptx |= token->kind == TOKEN_STRING && looks_like_ptx(token->text);
    if (is_ptx)
        pass_warn(pass, TOPIC_PTX, keyword,
                  "holds inline PTX, which an AMD GPU cannot run; it is left as it is");
}

/* ---- Integer types, which a source for NVRTC often defines for want of <stdint.h>. ---- */

/* A typedef may be repeated only with the same type. These changes keep the size and the sign. */
static void visit_integer_type(struct pass *pass, const struct token *name)
{
    const struct token *type = name - 1 - token_is(name - 1, "int");
    if (!token_is(name + 1, ";") || !token_among(type, "long char"))
        return;
    if (token_is(type, "char") && token_is(type - 1, "typedef"))
        pass_change(pass, type)->before = "signed ";
    else if (token_is(type, "long") &&
             token_is(type - 1 - token_among(type - 1, "signed unsigned"), "typedef"))
        pass_change(pass, type)->before = "long ";
}

/* ---- The walk. ---- */

static void enter_directive(struct pass *pass, const struct token *hash)
{
    const struct token *keyword = hash + 1, *end = token_partner(hash);
    pass->directive = hash;
    if (token_is(keyword, "define") && keyword + 1 < end) {
        const struct token *body = keyword + 2;
        bool has_parameters = token_is(body, "(") && !body->spaced && token_partner(body);
        pass->body = has_parameters ? token_partner(body) + 1 : body;
    }
    conditions_visit_architecture(pass, keyword, end);
}

static void visit_name(struct pass *pass, const struct token *name)
{
    if (token_is(name, "__CUDA_ARCH__")) {
        if (!pass->directive)
            conditions_visit_architecture(pass, name, name);
    } else if (token_among(name, "asm __asm __asm__")) {
        visit_assembly(pass, name);
    } else if (pass->watches_operators && token_is(name, "operator")) {
        operators_visit(pass, name);
    } else if (token_is(name, "__launch_bounds__")) {
        launch_visit_bounds(pass, name);
    } else if (pass->options.is_for_hiprtc && token_among(name, "int8_t int64_t uint64_t")) {
        visit_integer_type(pass, name);
    } else {
        names_visit(pass, name);
    }
}

static void walk(struct pass *pass)
{
    struct lanes lanes = lanes_start(pass);
    pass->watches_operators = operators_may_clash(pass);
    names_note_declarations(pass);
    conditions_keep_hip_branches(pass);
    for (const struct token *token = pass->tokens.items; token->kind != TOKEN_END; token++) {
        if (token->kind == TOKEN_DIRECTIVE && token_among(token + 1, "error warning"))
            token += token->reach; /* these hold prose */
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

/* Drops the spaces before a token, unless they are its line's indentation or follow a comment. */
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
    struct diagnostics unheard = {.log = &pass.scratch};
    unsigned errors = diagnostics->errors;
    tokens_read(&pass.tokens, source, options.is_fragment ? &unheard : diagnostics);
    if (diagnostics->errors == errors) {
        pass.change_of = pass.tokens.items ? calloc(pass.tokens.count + 1, sizeof(unsigned)) : NULL;
        if (pass.change_of) {
            walk(&pass);
            write_changes(&pass, source, out);
        }
        if (!pass.change_of || pass.changes.failed || pass.scratch.failed || out->failed)
            diagnose(diagnostics, SEVERITY_ERROR, 0, "out of memory");
    }
    free(pass.change_of);
    buffer_free(&pass.changes);
    buffer_free(&pass.scratch);
    tokens_free(&pass.tokens);
    return diagnostics->errors == errors;
}
