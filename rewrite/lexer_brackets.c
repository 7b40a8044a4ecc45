/* Reads all of a source's tokens and pairs their brackets; see tokens_read() in lexer.h.
 *
 * Each shape of bracket (round, square and curly) has its own stack. A stack is a linked list
 * through the `below` array, whose links are never overwritten. So a conditional can save a whole
 * stack by remembering just the top. */
#include <limits.h>
#include <stdlib.h>

#include "common/array.h"
#include "rewrite/lexer.h"

enum { SHAPES = 3 };
static const char openers[] = "([{", closers[] = ")]}";

struct stack {
    int top;   /* the index of the innermost opener; 0 if the stack is empty */
    int depth; /* openers minus closers, so may be negative */
};

/* An #if that is still open. A branch is dead if its condition is a plain 0, and otherwise live. */
struct conditional {
    int start;                      /* the index of the `#` of the #if */
    struct stack before[SHAPES];    /* at the #if */
    struct stack after[SHAPES];     /* after the first live branch; parsing resumes from here */
    unsigned uneven_before[SHAPES]; /* the matcher's `uneven` at the #if */
    bool uneven[SHAPES];            /* the live branches leave different numbers of brackets open */
    bool has_live_branch, has_else, branch_is_dead;
};

struct matcher {
    struct token *items;
    int *below; /* for each opener, the index of the next opener down on the stack */
    /* For an opener that a later branch leaves open, the matching opener of the first branch. */
    int *twin;
    struct stack stacks[SHAPES];
    ARRAY(struct conditional) conditionals;
    unsigned dead;              /* how many `#if 0` are open */
    unsigned uneven[SHAPES];    /* how many uneven conditionals have been seen */
    bool in_macros[SHAPES];     /* some macro's body has unbalanced brackets */
    int first_unpaired[SHAPES]; /* the index of the first bracket without a partner, or 0 */
};

/* Returns the shape of `token` if `token` is a bracket in `set`, or else -1. */
static int shape_in(const char *set, const struct token *token)
{
    for (int shape = 0; shape < SHAPES && token->kind == TOKEN_PUNCTUATOR; shape++)
        if (*token->text.data == set[shape])
            return shape;
    return -1;
}

static void note_unpaired(struct matcher *matcher, int shape, int index)
{
    if (!matcher->dead && !matcher->first_unpaired[shape])
        matcher->first_unpaired[shape] = index;
}

/* If token `index` is a bracket, pushes the bracket on `stacks` or pairs it with the top opener. */
static void match_bracket(struct matcher *matcher, struct stack *stacks, int index)
{
    struct token *token = &matcher->items[index];
    int shape = shape_in(openers, token);
    if (shape >= 0) {
        matcher->below[index] = stacks[shape].top;
        stacks[shape] = (struct stack){index, stacks[shape].depth + 1};
    } else if ((shape = shape_in(closers, token)) >= 0) {
        int opener = stacks[shape].top;
        stacks[shape] = (struct stack){matcher->below[opener], stacks[shape].depth - 1};
        if (opener)
            token->reach = opener - index;
        if (opener && !matcher->items[opener].reach)
            matcher->items[opener].reach = index - opener;
        if (token->in_directive)
            return;
        if (!opener)
            note_unpaired(matcher, shape, index);
        /* A bracket of another shape that was opened inside this pair has not been closed. */
        for (int other = 0; other < SHAPES && opener && !matcher->in_macros[shape]; other++)
            if (stacks[other].top > opener)
                note_unpaired(matcher, other, stacks[other].top);
    }
}

/* ---- Conditionals. ---- */

static struct conditional *innermost(const struct matcher *matcher)
{
    if (!matcher->conditionals.count)
        return NULL;
    return &matcher->conditionals.items[matcher->conditionals.count - 1];
}

static void begin_branch(struct matcher *matcher, const struct token *keyword)
{
    struct conditional *conditional = innermost(matcher);
    conditional->has_else |= token_is(keyword, "else");
    conditional->branch_is_dead =
        token_is(keyword + 1, "0") && keyword[2].kind == TOKEN_DIRECTIVE_END;
    if (conditional->branch_is_dead)
        matcher->dead++;
}

/* Records what the branch has left open, and restores the stacks to their state at the #if. */
static void end_branch(struct matcher *matcher, struct conditional *conditional)
{
    if (conditional->branch_is_dead) {
        conditional->branch_is_dead = false;
        matcher->dead--;
    } else if (!conditional->has_live_branch) {
        conditional->has_live_branch = true;
        memcpy(conditional->after, matcher->stacks, sizeof(matcher->stacks));
    } else {
        for (int shape = 0; shape < SHAPES; shape++) {
            struct stack own = matcher->stacks[shape], first = conditional->after[shape];
            conditional->uneven[shape] |= own.depth != first.depth;
            for (; own.top > conditional->start; own.top = matcher->below[own.top]) {
                matcher->twin[own.top] = first.top;
                first.top = matcher->below[first.top];
            }
        }
    }
    memcpy(matcher->stacks, conditional->before, sizeof(matcher->stacks));
}

static void begin_conditional(struct matcher *matcher, int index)
{
    struct conditional conditional = {.start = index};
    memcpy(conditional.before, matcher->stacks, sizeof(matcher->stacks));
    memcpy(conditional.after, matcher->stacks, sizeof(matcher->stacks));
    memcpy(conditional.uneven_before, matcher->uneven, sizeof(matcher->uneven));
    ARRAY_PUSH(&matcher->conditionals, conditional);
}

static void end_conditional(struct matcher *matcher, struct conditional *conditional)
{
    if (!conditional->has_else)
        end_branch(matcher, conditional);
    memcpy(matcher->stacks, conditional->after, sizeof(matcher->stacks));
    /* A conditional that is uneven only because of a conditional inside, as an include guard may
     * be, is not counted a second time. */
    for (int shape = 0; shape < SHAPES; shape++)
        if (conditional->uneven[shape] && !matcher->dead &&
            matcher->uneven[shape] == conditional->uneven_before[shape])
            matcher->uneven[shape]++;
    matcher->conditionals.count--;
}

/* Acts on the directive at `index`, if that is part of a conditional. Fails with a diagnostic. */
static bool follow_conditional(struct matcher *matcher, int index, struct diagnostics *diagnostics)
{
    const struct token *keyword = &matcher->items[index + 1];
    if (token_is(keyword, "if") || token_is(keyword, "ifdef") || token_is(keyword, "ifndef")) {
        begin_conditional(matcher, index);
        if (matcher->conditionals.failed) {
            diagnose(diagnostics, SEVERITY_ERROR, keyword->line, "out of memory");
            return false;
        }
        begin_branch(matcher, keyword);
    } else if (token_is(keyword, "else") || token_is(keyword, "elif") ||
               token_is(keyword, "elifdef") || token_is(keyword, "elifndef") ||
               token_is(keyword, "endif")) {
        struct conditional *conditional = innermost(matcher);
        if (!conditional) {
            diagnose(diagnostics, SEVERITY_ERROR, keyword->line, "this directive has no #if");
            return false;
        }
        end_branch(matcher, conditional);
        if (token_is(keyword, "endif"))
            end_conditional(matcher, conditional);
        else
            begin_branch(matcher, keyword);
    }
    return true;
}

/* Pairs the brackets within the directive at `start`. Returns the index of the directive's end. */
static int match_directive(struct matcher *matcher, int start)
{
    struct stack stacks[SHAPES] = {0};
    int end = start;
    while (matcher->items[++end].kind != TOKEN_DIRECTIVE_END)
        match_bracket(matcher, stacks, end);
    matcher->items[start].reach = end - start;
    matcher->items[end].reach = start - end;
    for (int shape = 0; shape < SHAPES; shape++)
        if (stacks[shape].top || stacks[shape].depth)
            matcher->in_macros[shape] |= token_is(&matcher->items[start + 1], "define");
    return end;
}

/* Reports an open conditional, or the first bracket that certainly has no partner. Returns true if
 * there is nothing to report. */
static bool report_unpaired(struct matcher *matcher, struct diagnostics *diagnostics)
{
    if (innermost(matcher)) {
        diagnose(diagnostics, SEVERITY_ERROR, matcher->items[innermost(matcher)->start].line,
                 "this conditional has no #endif");
        return false;
    }
    int first = INT_MAX;
    for (int shape = 0; shape < SHAPES; shape++) {
        note_unpaired(matcher, shape, matcher->stacks[shape].top);
        /* A macro could supply the partner, and two uneven conditionals could cancel out. */
        bool is_certain = !matcher->in_macros[shape] && matcher->uneven[shape] < 2;
        if (matcher->first_unpaired[shape] && matcher->first_unpaired[shape] < first && is_certain)
            first = matcher->first_unpaired[shape];
    }
    if (first == INT_MAX)
        return true;
    const struct token *token = &matcher->items[first];
    const char *problem = "closes nothing";
    if (shape_in(openers, token) >= 0)
        problem = "is not closed";
    diagnose(diagnostics, SEVERITY_ERROR, token->line, "unbalanced brackets: this '%c' %s",
             *token->text.data, problem);
    return false;
}

static bool match_all(struct matcher *matcher, int count, struct diagnostics *diagnostics)
{
    struct token *items = matcher->items;
    const struct token *last = &items[count];
    if (last->kind == TOKEN_DIRECTIVE_END)
        last--;
    bool sound = last->kind != TOKEN_UNENDED;
    if (!sound && *last->text.data == '/')
        diagnose(diagnostics, SEVERITY_ERROR, last->line, "this comment does not end");
    else if (!sound)
        diagnose(diagnostics, SEVERITY_ERROR, last->line, "this raw string does not end");
    for (int i = 1; i <= count; i++) {
        if (items[i].kind != TOKEN_DIRECTIVE) {
            match_bracket(matcher, matcher->stacks, i);
        } else {
            if (sound)
                sound = follow_conditional(matcher, i, diagnostics);
            i = match_directive(matcher, i);
        }
    }
    /* An opener that a later branch left open gets the same closer as its twin. */
    for (int i = 1; i <= count; i++) {
        int twin = matcher->twin[i];
        if (twin && !items[i].reach && twin + items[twin].reach > i)
            items[i].reach = twin + items[twin].reach - i;
    }
    if (!sound)
        return false;
    return report_unpaired(matcher, diagnostics);
}

bool tokens_read(struct tokens *tokens, struct span source, struct diagnostics *diagnostics)
{
    struct lexer lexer = lexer_start(source);
    struct token token = {.text = {lexer.at, 0}, .line = 1};
    ARRAY(struct token) all = {0};
    ARRAY_PUSH(&all, token);
    do {
        token = lexer_next(&lexer);
        ARRAY_PUSH(&all, token);
    } while (token.kind != TOKEN_END && !all.failed);

    size_t total = all.count;
    int *links = NULL; /* holds both `below` and `twin` */
    if (!all.failed && total <= INT_MAX)
        links = calloc(total, 2 * sizeof(*links));
    if (!links) {
        ARRAY_FREE(&all);
        *tokens = (struct tokens){0};
        diagnose(diagnostics, SEVERITY_ERROR, 0, "out of memory");
        return false;
    }
    struct matcher matcher = {.items = all.items, .below = links, .twin = links + total};
    *tokens = (struct tokens){matcher.items + 1, total - 2};
    bool ok = match_all(&matcher, (int)tokens->count, diagnostics);
    ARRAY_FREE(&matcher.conditionals);
    free(links);
    return ok;
}

void tokens_free(struct tokens *tokens)
{
    if (tokens->items)
        free(tokens->items - 1);
    *tokens = (struct tokens){0};
}
