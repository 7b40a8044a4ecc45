#include "server/worker/reporters.h"

static const struct reporter {
    const char *name;
    /* The index of the first argument that can be a reported path. A format cannot be: a compiler
     * warns about a % there even in code that never runs. */
    unsigned first_string;
} reporters[] = {{"printf", 1}, {"fprintf", 2}, {"__assert_fail", 1}, {"__assertfail", 1}};

static const struct reporter *find_reporter(const struct token *name)
{
    if (name->kind != TOKEN_NAME)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(reporters); i++)
        if (token_is(name, reporters[i].name))
            return &reporters[i];
    return NULL;
}

bool is_reporter(const struct token *name)
{
    return find_reporter(name) != NULL;
}

bool is_reported_path(const struct token_walk *walk)
{
    const struct parenthesis *call = token_walk_innermost(walk);
    if (!call || !call->has_plain_arguments || walk->directive_follows ||
        !TOKEN_IS_ANY(&walk->after, ",", ")") || !token_is(&walk->before, ","))
        return false;
    const struct reporter *reporter = find_reporter(&call->opener);
    if (!reporter || call->commas < reporter->first_string)
        return false;
    if (token_is(&walk->token, "__FILE__"))
        return true;
    /* __ASSERT_FUNCTION is glibc's name for __PRETTY_FUNCTION__. */
    return call->has_file_argument && TOKEN_IS_ANY(&walk->token, "__PRETTY_FUNCTION__", "__func__",
                                                   "__FUNCTION__", "__ASSERT_FUNCTION");
}

/* Returns whether the tokens before the walk's token leave no room for a declaration. */
static bool starts_expression(const struct token_walk *walk)
{
    const struct token *before = &walk->before;
    if (token_is(before, ")"))
        return TOKEN_IS_ANY(&walk->last_closed, "if", "constexpr", "for", "while") ||
               walk->last_closed.kind != TOKEN_NAME;
    if (token_is(before, ","))
        return token_walk_innermost(walk) != NULL;
    return before->kind == TOKEN_END || TOKEN_IS_ANY(before, ";", "{", "}", "(", ":", "?", "=", "+",
                                                     "+=", "||", "!", "else", "do", "return");
}

/* Returns whether the innermost parenthesis can only hold an expression or a macro's argument. */
static bool is_in_expression(const struct token_walk *walk)
{
    const struct token *opener = &token_walk_innermost(walk)->opener;
    if (token_is(opener, ","))
        return walk->open.count > 1;
    return opener->kind == TOKEN_END || TOKEN_IS_ANY(opener, "=", "?", "if", "while", "return");
}

/* `rest` is just past the opening parenthesis. A call may be inside parentheses, but so may a
 * declarator, which has no string first. */
static bool is_call(const struct token_walk *walk, struct lexer rest)
{
    if (!starts_expression(walk))
        return false;
    if (!TOKEN_IS_ANY(&walk->before, "(", ",") || is_in_expression(walk))
        return true;
    struct token first = lexer_next(&rest);
    return first.kind == TOKEN_STRING || TOKEN_IS_ANY(&first, "#", "stderr", "stdout");
}

/* Returns whether `rest`, which is just past an opening parenthesis, continues as a prototype with
 * no body and with only C's parameter types. Such a function cannot learn a string's length. */
static bool is_plain_prototype(struct lexer rest)
{
    struct token before = {0};
    struct token token;
    while (token = lexer_next(&rest), !token_is(&token, ")")) {
        bool names_parameter =
            token.kind == TOKEN_NAME && TOKEN_IS_ANY(&before, "*", "int", "size_t", "__restrict");
        if (!names_parameter && !TOKEN_IS_ANY(&token, "const", "char", "*", "unsigned", "int",
                                              "size_t", "FILE", ",", "..."))
            return false;
        before = token;
    }
    /* Attributes may follow, under names that are reserved to the C library. */
    unsigned depth = 0;
    while (token = lexer_next(&rest), token.kind != TOKEN_END && !token.in_directive) {
        if (token_is(&token, "("))
            depth++;
        else if (depth && token_is(&token, ")"))
            depth--;
        else if (!depth && !span_starts(token.text, span_of("__")) && !token_is(&token, "noexcept"))
            return token_is(&token, ";");
    }
    return false;
}

bool may_define_reporter(const struct token_walk *walk)
{
    /* A qualified name refers to a declaration elsewhere, which is judged there. */
    if (token_is(&walk->before, "::"))
        return false;
    const struct parenthesis *around = token_walk_innermost(walk);
    if (around && TOKEN_IS_ANY(&around->opener, "format", "__format__") &&
        token_is(&walk->before, "(") && token_is(&walk->after, ","))
        return false; /* the attribute format(printf, 1, 2) */
    if (!token_is(&walk->after, "("))
        return true;
    return !is_call(walk, walk->lexer) && !is_plain_prototype(walk->lexer);
}
