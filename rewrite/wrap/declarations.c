#include "rewrite/wrap/declarations.h"

/* Returned in place of an enum declaration_kind while no declaration is complete. */
enum { INCOMPLETE = -1 };

struct open_bracket {
    char opener;
    size_t index; /* of the bracket's token in the declaration */
    struct place place;
};

const struct token *token_skip(const struct token *token, int *angles)
{
    if (token_is(token, "<"))
        ++*angles;
    else if (TOKEN_IS_ANY(token, ">", ">>", ">>>"))
        *angles -= (int)token->text.size;
    if (*angles < 0)
        *angles = 0;
    return token_group_end(token) + 1;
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

/* Whether the tokens up to `end` define a class or an enum. Such a declaration continues after its
 * braces, up to a `;`, whereas a function's declaration ends with the braces. */
static bool defines_type(const struct token *first, const struct token *end)
{
    int angles = 0;
    for (const struct token *token = first; token < end && !token_is(token, "{");
         token = token_skip(token, &angles))
        if (!angles && TOKEN_IS_ANY(token, "struct", "class", "union", "enum"))
            return !declared_parameters(first, end);
    return false;
}

/* Whether the `{` at `last`, which is in no other bracket of the declaration, opens a namespace or
 * an `extern "C"` block. */
static bool opens_scope(const struct token *first, const struct token *last)
{
    const struct token *keyword = first;
    if (token_is(keyword, "inline"))
        keyword++;
    return token_is(keyword, "namespace") ||
           (last - first == 2 && token_is(first, "extern") && first[1].kind == TOKEN_STRING);
}

struct diagnostics *declarations_at(struct declarations *all, struct place place)
{
    all->diagnostics.file = place_path(place, &all->path);
    return &all->diagnostics;
}

static struct open_bracket *innermost(const struct declarations *all)
{
    if (!all->brackets.count)
        return NULL;
    return &all->brackets.items[all->brackets.count - 1];
}

static void report_unbalanced(struct declarations *all, struct place place, char bracket,
                              const char *fault)
{
    diagnose(declarations_at(all, place), SEVERITY_ERROR, place.line,
             "unbalanced brackets: this '%c' %s", bracket, fault);
}

/* Whether the declaration has no bracket open. */
static bool is_outside_brackets(const struct declarations *all)
{
    return all->brackets.count == all->scopes;
}

/* take_opener(), take_closer() and take_token() handle `last`, the newest token of the declaration
 * that starts at `first`. Each returns the kind of the declaration that `last` completes, or
 * INCOMPLETE. */
static int take_opener(struct declarations *all, const struct token *first, struct token *last,
                       struct place place)
{
    bool scope = is_outside_brackets(all) && token_is(last, "{") && opens_scope(first, last);
    struct open_bracket bracket = {last->text.data[0], (size_t)(last - first), place};
    ARRAY_PUSH(&all->brackets, bracket);
    if (!scope)
        return INCOMPLETE;
    all->scopes++;
    return DECLARATION_OPEN;
}

static char opener_of(char closer)
{
    if (closer == ')')
        return '(';
    if (closer == ']')
        return '[';
    return '{';
}

static int take_closer(struct declarations *all, struct token *first, struct token *last,
                       struct place place)
{
    const struct open_bracket *open = innermost(all);
    char closer = last->text.data[0];
    if (!open || open->opener != opener_of(closer)) {
        if (open && open->opener != '{')
            report_unbalanced(all, open->place, open->opener, "is not closed");
        else
            report_unbalanced(all, place, closer, "closes nothing");
        return DECLARATION_END;
    }
    bool scope = is_outside_brackets(all);
    all->brackets.count--;
    if (scope) {
        all->scopes--;
        return DECLARATION_CLOSE;
    }
    first[open->index].reach = (int)(last - &first[open->index]);
    last->reach = -first[open->index].reach;
    if (closer == '}' && is_outside_brackets(all) && !defines_type(first, last))
        return DECLARATION_PLAIN;
    return INCOMPLETE;
}

static int take_token(struct declarations *all, struct token *first, struct token *last,
                      struct place place)
{
    if (last->kind != TOKEN_PUNCTUATOR || last->text.size != 1)
        return INCOMPLETE;
    if (strchr("([{", last->text.data[0]))
        return take_opener(all, first, last, place);
    if (strchr(")]}", last->text.data[0]))
        return take_closer(all, first, last, place);
    if (token_is(last, ";") && is_outside_brackets(all))
        return DECLARATION_PLAIN;
    return INCOMPLETE;
}

/* Adds `step` to the declaration. Returns the kind of the declaration that is now complete, or
 * INCOMPLETE. */
static int take_step(struct declarations *all, struct step step)
{
    bool is_mark = span_is(step.keyword, "pragma") &&
                   (span_is(step.subject, "gpu") || span_is(step.subject, "gpu_target"));
    if (step.kind == STEP_END && innermost(all)) {
        report_unbalanced(all, innermost(all)->place, innermost(all)->opener, "is not closed");
        return DECLARATION_END;
    }
    if (step.kind == STEP_END && all->tokens.count)
        return DECLARATION_PLAIN;
    if (step.kind == STEP_END)
        return DECLARATION_END;
    if (is_mark)
        step.token.text = step.subject;
    else if (step.kind == STEP_DIRECTIVE)
        return DECLARATION_DIRECTIVE;
    else if (step.kind != STEP_TOKEN)
        return INCOMPLETE;
    ARRAY_PUSH(&all->tokens, step.token);
    ARRAY_PUSH(&all->places, step.place);
    if (all->tokens.failed || all->places.failed || all->brackets.failed)
        return DECLARATION_END;
    struct token *first = all->tokens.items;
    return take_token(all, first, first + all->tokens.count - 1, step.place);
}

struct declaration declarations_next(struct declarations *all)
{
    if (all->complete)
        all->tokens.count = all->places.count = 0;
    struct declaration found = {0};
    int kind;
    do {
        found.step = linemarks_next(&all->reader);
    } while ((kind = take_step(all, found.step)) == INCOMPLETE);
    found.kind = (enum declaration_kind)kind;
    all->complete = found.kind != DECLARATION_DIRECTIVE;
    found.interrupts = !all->complete && all->tokens.count;
    if (all->complete && found.kind != DECLARATION_END) {
        found.first = all->tokens.items;
        found.end = found.first + all->tokens.count;
        found.places = all->places.items;
    }
    return found;
}

bool declarations_finish(struct declarations *all)
{
    bool whole = linemarks_finish(&all->reader) && !all->tokens.failed && !all->places.failed &&
                 !all->brackets.failed;
    ARRAY_FREE(&all->tokens);
    ARRAY_FREE(&all->places);
    ARRAY_FREE(&all->brackets);
    buffer_free(&all->path);
    return whole;
}
