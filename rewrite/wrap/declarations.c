#include "rewrite/wrap/declarations.h"

struct bracket {
    char opener;
    size_t index; /* of its token */
    struct place place;
};

const struct token *token_skip(const struct token *token, int *angles)
{
    if (token_is(token, "<"))
        ++*angles;
    else if (TOKEN_IS_ANY(token, ">", ">>", ">>>"))
        *angles = *angles > (int)token->text.size ? *angles - (int)token->text.size : 0;
    return token + (token->reach > 0 ? token->reach : 0) + 1;
}

bool tokens_have(const struct token *first, const struct token *end, const char *const *texts)
{
    for (int angles = 0; first < end; first = token_skip(first, &angles))
        if (token_is_any(first, texts))
            return true;
    return false;
}

static bool takes_parentheses(const struct token *token)
{
    return TOKEN_IS_ANY(token, "__attribute__", "__declspec", "alignas", "__align__", "decltype",
                        "__launch_bounds__", "__builtin_align__");
}

const struct token *declared_parameters(const struct token *first, const struct token *end)
{
    int angles = 0;
    bool is_operator = false;
    for (const struct token *token = first; token < end; token = token_skip(token, &angles)) {
        is_operator |= token_is(token, "operator");
        if (token_is(token, "{") || (token_is(token, "=") && !angles && !is_operator))
            break;
        if (token_is(token, "(") && token > first && (!angles || is_operator) &&
            !takes_parentheses(token - 1))
            return token;
    }
    return NULL;
}

/* After a class's braces a declaration goes on to its `;`. After a function's it does not. */
static bool defines_type(const struct token *first, const struct token *end)
{
    int angles = 0;
    for (const struct token *token = first; token < end && !token_is(token, "{");
         token = token_skip(token, &angles))
        if (!angles && TOKEN_IS_ANY(token, "struct", "class", "union", "enum"))
            return !declared_parameters(first, end);
    return false;
}

/* `last` is a `{` in no other bracket of the declaration. */
static bool opens_scope(const struct token *first, const struct token *last)
{
    return token_is(first + token_is(first, "inline"), "namespace") ||
           (last - first == 2 && token_is(first, "extern") && first[1].kind == TOKEN_STRING);
}

struct diagnostics *declarations_at(struct declarations *all, struct place place)
{
    all->diagnostics.file = place_path(place, &all->path);
    return &all->diagnostics;
}

static struct bracket *innermost(const struct declarations *all)
{
    return all->brackets.size
               ? (struct bracket *)(void *)(all->brackets.data + all->brackets.size) - 1
               : NULL;
}

static void blame(struct declarations *all, struct place place, char bracket, const char *fault)
{
    diagnose(declarations_at(all, place), SEVERITY_ERROR, place.line,
             "unbalanced brackets: this '%c' %s", bracket, fault);
}

/* Whether the declaration has no bracket open. */
static bool is_level(const struct declarations *all)
{
    return all->brackets.size / sizeof(struct bracket) == all->scopes;
}

/* Each of these two returns the kind of the declaration that the bracket completes, or else -1. */
static int open_bracket(struct declarations *all, const struct token *first, struct token *last,
                        struct place place)
{
    bool scope = is_level(all) && token_is(last, "{") && opens_scope(first, last);
    struct bracket bracket = {last->text.data[0], (size_t)(last - first), place};
    buffer_append(&all->brackets, &bracket, sizeof bracket);
    all->scopes += scope;
    return scope ? DECLARATION_OPEN : -1;
}

static char opener_of(char closer)
{
    if (closer == ')')
        return '(';
    return closer == ']' ? '[' : '{';
}

static int close_bracket(struct declarations *all, struct token *first, struct token *last,
                         struct place place)
{
    const struct bracket *open = innermost(all);
    char closer = last->text.data[0];
    if (!open || open->opener != opener_of(closer)) {
        if (open && open->opener != '{')
            blame(all, open->place, open->opener, "is not closed");
        else
            blame(all, place, closer, "closes nothing");
        return DECLARATION_END;
    }
    bool scope = is_level(all);
    all->brackets.size -= sizeof *open;
    all->scopes -= scope;
    if (scope)
        return DECLARATION_CLOSE;
    first[open->index].reach = (int)(last - &first[open->index]);
    last->reach = -first[open->index].reach;
    return closer == '}' && is_level(all) && !defines_type(first, last) ? DECLARATION_PLAIN : -1;
}

static int take_token(struct declarations *all, struct token *first, struct token *last,
                      struct place place)
{
    if (last->kind != TOKEN_PUNCTUATOR || last->text.size != 1)
        return -1;
    if (strchr("([{", last->text.data[0]))
        return open_bracket(all, first, last, place);
    if (strchr(")]}", last->text.data[0]))
        return close_bracket(all, first, last, place);
    return token_is(last, ";") && is_level(all) ? DECLARATION_PLAIN : -1;
}

/* Returns the kind of what is complete after this step, or else -1. */
static int take_step(struct declarations *all, struct step step)
{
    bool is_mark = span_is(step.keyword, "pragma") &&
                   (span_is(step.subject, "gpu") || span_is(step.subject, "gpu_target"));
    if (step.kind == STEP_END && innermost(all)) {
        blame(all, innermost(all)->place, innermost(all)->opener, "is not closed");
        return DECLARATION_END;
    }
    if (step.kind == STEP_END)
        return all->tokens.size ? DECLARATION_PLAIN : DECLARATION_END;
    if (step.kind != STEP_TOKEN && !is_mark)
        return step.kind == STEP_DIRECTIVE ? DECLARATION_DIRECTIVE : -1;
    if (is_mark)
        step.token.text = step.subject;
    buffer_append(&all->tokens, &step.token, sizeof step.token);
    buffer_append(&all->places, &step.place, sizeof step.place);
    if (all->tokens.failed || all->places.failed || all->brackets.failed)
        return DECLARATION_END;
    struct token *first = (void *)all->tokens.data;
    return take_token(all, first, first + all->tokens.size / sizeof *first - 1, step.place);
}

struct declaration declarations_next(struct declarations *all)
{
    if (all->complete)
        all->tokens.size = all->places.size = 0;
    struct declaration found = {0};
    int kind;
    do {
        found.step = linemarks_next(&all->reader);
    } while ((kind = take_step(all, found.step)) < 0);
    found.kind = (enum declaration_kind)kind;
    all->complete = found.kind != DECLARATION_DIRECTIVE;
    found.interrupts = !all->complete && all->tokens.size;
    if (all->complete && found.kind != DECLARATION_END) {
        found.first = (void *)all->tokens.data;
        found.end = found.first + all->tokens.size / sizeof *found.first;
        found.places = (void *)all->places.data;
    }
    return found;
}

bool declarations_finish(struct declarations *all)
{
    bool whole = linemarks_finish(&all->reader) && !all->tokens.failed && !all->places.failed &&
                 !all->brackets.failed;
    buffer_free(&all->tokens);
    buffer_free(&all->places);
    buffer_free(&all->brackets);
    buffer_free(&all->path);
    return whole;
}
