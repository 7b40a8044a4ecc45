#include "rewrite/wrap/outline.h"

static bool is_in_source(const struct declaration *declaration)
{
    return !declaration->step.depth && !declaration->step.predefined;
}

static void begin_line(struct buffer *out, struct place place)
{
    buffer_append(out, "\n", 1);
    place_print(out, place);
}

/* Whether the tokens up to `end` declare a type or a constant, and define no symbol. */
static bool may_shape_types(const struct token *first, const struct token *end)
{
    if (TOKENS_HAVE(first, end, "typedef", "using", "namespace", "constexpr"))
        return true;
    return TOKENS_HAVE(first, end, "struct", "class", "union", "enum", "const") &&
           !TOKENS_HAVE(first, end, "*", "__device__", "__constant__") &&
           !declared_parameters(first, end);
}

static bool is_needed(const struct declaration *directive)
{
    const struct step *step = &directive->step;
    return span_is(step->keyword, "define") || span_is(step->keyword, "undef") ||
           (span_is(step->keyword, "include") && !directive->interrupts) ||
           (span_is(step->keyword, "pragma") && span_is(step->subject, "pack"));
}

void outline_declaration(struct buffer *out, const struct declaration *declaration)
{
    bool plain = declaration->kind == DECLARATION_PLAIN;
    if (!is_in_source(declaration))
        return;
    if (declaration->kind == DECLARATION_DIRECTIVE) {
        if (!is_needed(declaration))
            return;
        begin_line(out, declaration->step.place);
        buffer_append(out, declaration->step.token.text.data, declaration->step.token.text.size);
    } else if (!plain || may_shape_types(declaration->first, declaration->end)) {
        begin_line(out, declaration->places[0]);
        tokens_print(out, declaration->first, declaration->end - 1);
        if (plain && !token_is(declaration->end - 1, ";"))
            buffer_append(out, ";", 1);
    }
}

bool outline_prototype(struct buffer *out, const struct declaration *declaration,
                       const struct token *last)
{
    const struct token *first = declaration->first;
    if (!is_in_source(declaration))
        return true;
    if (TOKENS_HAVE(first, last, "static", "inline", "__forceinline__", "constexpr"))
        return false;
    if (first->kind == TOKEN_DIRECTIVE)
        first++; /* the pragma that marks the function */
    begin_line(out, declaration->places[first - declaration->first]);
    tokens_print(out, first, last);
    buffer_append(out, ";", 1);
    return true;
}
