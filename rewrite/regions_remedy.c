/* Guesses the -D options that satisfy a preprocessor condition. Only common shapes are understood,
 * such as `defined(A) && B >= 2`. Of several alternatives, the first that options can satisfy is
 * chosen. */
#include <ctype.h>

#include "rewrite/regions.h"

static bool is_reserved(struct span name)
{
    return name.size > 1 && name.data[0] == '_' &&
           (name.data[1] == '_' || isupper((unsigned char)name.data[1]));
}

/* If a comparison comes next in `lexer`, consumes the comparison and appends "=VALUE" with a value
 * that satisfies it. */
static void append_value(struct buffer *out, struct lexer *lexer)
{
    struct lexer ahead = *lexer;
    struct token relation = lexer_next(&ahead);
    struct token value = lexer_next(&ahead);
    if (token_is(&relation, ">") && value.kind == TOKEN_NUMBER)
        buffer_printf(out, "=%llu", token_number(&value, 0) + 1);
    else if (token_is(&relation, "==") || token_is(&relation, ">="))
        buffer_printf(out, "=%.*s", SPAN_ARG(value.text));
    else
        return;
    *lexer = ahead;
}

void regions_remedy(struct buffer *out, struct span condition)
{
    /* For an #else, the condition has to be made false. */
    struct span else_prefix = span_of("#else of ");
    bool inverted = span_starts(condition, else_prefix);
    const char *between_alternatives = "||";
    if (inverted) {
        condition = span_from(condition, else_prefix.size);
        between_alternatives = "&&";
    }
    struct lexer lexer = lexer_start(condition);
    lexer_next(&lexer); /* the `#` */
    struct token token = lexer_next(&lexer);
    bool negated = token_is(&token, "ifndef") || token_is(&token, "elifndef");
    bool needs_reserved_macro = false;
    struct buffer options = {0};
    while ((token = lexer_next(&lexer)).in_directive) {
        if (token_is(&token, between_alternatives)) {
            if (options.size && !needs_reserved_macro)
                break;
            buffer_consume(&options, options.size);
            needs_reserved_macro = false;
        }
        if (token_is(&token, "!"))
            negated = !negated;
        if (token.kind != TOKEN_NAME || token_is(&token, "defined"))
            continue;
        if (negated == inverted && is_reserved(token.text)) {
            needs_reserved_macro = true;
        } else if (negated == inverted) {
            if (options.size)
                buffer_append(&options, " ", 1);
            buffer_printf(&options, "-D%.*s", SPAN_ARG(token.text));
            append_value(&options, &lexer);
        }
        negated = false;
    }
    if (!needs_reserved_macro)
        buffer_append(out, options.data, options.size);
    buffer_free(&options);
}
