/* Warns about operators that a source defines for vector and complex types. CUDA's types have no
 * operators, but HIP's do. So under hipcc the source's operator is ambiguous, or silently loses to
 * HIP's. For hiprtc, include/warmjit/device/hipify/vectors.h fixes the clash. */
#include "rewrite/hipify/pass.h"

/* How many tokens before `operator` to search for template parameters. */
enum { TEMPLATE_REACH = 24 };

static bool is_vector_type(const struct token *token)
{
    static const char *const elements[] = {"char",     "short", "int",   "long",
                                           "longlong", "float", "double"};
    if (token->kind != TOKEN_NAME)
        return false;
    /* The form is an optional "u", an element type, and a count from 1 to 4. */
    struct span stem = token->text;
    if (*stem.data == 'u')
        stem = span_from(stem, 1);
    bool has_count = false;
    if (stem.size) {
        stem.size--;
        has_count = stem.data[stem.size] >= '1' && stem.data[stem.size] <= '4';
    }
    return (has_count && span_index(stem, elements, COUNT_OF(elements)) < COUNT_OF(elements)) ||
           token_among(token, "cuComplex cuFloatComplex cuDoubleComplex");
}

bool operators_may_clash(const struct pass *pass)
{
    for (const struct token *token = pass->tokens.items; token->kind != TOKEN_END; token++)
        if (is_vector_type(token) || span_starts(token->text, span_of("cuC")))
            return !pass->options.is_for_hiprtc;
    return false;
}

/* Whether `type` is a template parameter of the operator at `keyword`, as in `template <class T> T
 * operator*(const T &a, ...)`. Such an operator accepts vectors too. */
static bool is_template_parameter(const struct token *keyword, const struct token *type)
{
    for (const struct token *token = keyword - 1;
         token->kind != TOKEN_END && keyword - token < TEMPLATE_REACH &&
         !token_among(token, "; { }");
         token--)
        if (token_among(token, "class typename") && span_equal(token[1].text, type->text))
            return true;
    return false;
}

void operators_visit(struct pass *pass, const struct token *keyword)
{
    const struct token *open = keyword + 2;
    if (keyword[1].kind != TOKEN_PUNCTUATOR || token_among(keyword + 1, "( [ = ->") ||
        !token_is(open, "(") || open->reach <= 0)
        return;
    const struct token *first = open + 1;
    if (token_is(first, "const"))
        first++;
    bool clashes = is_vector_type(first) || is_template_parameter(keyword, first);
    /* The vector may be the second operand, after a scalar. */
    for (const struct token *token = first;
         token < open + open->reach && token - open < SEARCH_LIMIT; token++)
        clashes |= is_vector_type(token) && first != token && first[1].kind == TOKEN_NAME;
    if (clashes)
        pass_warn(pass, TOPIC_NAME, keyword,
                  "may lose to HIP's elementwise one for vectors and complex numbers; only "
                  "'compile --hipify' mends that");
}
