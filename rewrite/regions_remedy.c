/* Guesses the -D options that satisfy a condition. It reads the common shapes only, such as
 * `defined(A) && B >= 2`, and takes the first of several alternatives. */
#include <ctype.h>

#include "rewrite/regions.h"

static bool is_reserved(struct span name)
{
    return name.size > 1 && name.data[0] == '_' &&
           (name.data[1] == '_' || isupper((unsigned char)name.data[1]));
}

/* Appends the value that a comparison after the name asks for, if one follows. */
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
    struct span otherwise = span_of("#else of ");
    bool inverted = span_starts(condition, otherwise);
    struct lexer lexer = lexer_start(span_from(condition, inverted ? otherwise.size : 0));
    lexer_next(&lexer);
    struct token token = lexer_next(&lexer);
    bool negated = token_is(&token, "ifndef") || token_is(&token, "elifndef");
    bool hopeless = false;
    struct buffer options = {0};
    while ((token = lexer_next(&lexer)).in_directive) {
        if (token_is(&token, inverted ? "&&" : "||")) {
            if (options.size && !hopeless)
                break;
            buffer_consume(&options, options.size);
            hopeless = false;
        }
        negated ^= token_is(&token, "!");
        if (token.kind != TOKEN_NAME || token_is(&token, "defined"))
            continue;
        if (negated == inverted && is_reserved(token.text)) {
            hopeless = true;
        } else if (negated == inverted) {
            buffer_printf(&options, "%s-D%.*s", options.size ? " " : "", SPAN_ARG(token.text));
            append_value(&options, &lexer);
        }
        negated = false;
    }
    if (!hopeless)
        buffer_append(out, options.data, options.size);
    buffer_free(&options);
}
