/* Reads all of a source's tokens and pairs their brackets.
 *
 * Each shape of bracket has a stack of its own, whose entries point at the one below and are never
 * overwritten. So a conditional saves a stack by remembering its top. */
#include <limits.h>
#include <stdlib.h>

#include "rewrite/lexer.h"

enum { SHAPES = 3 };
static const char openers[] = "([{", closers[] = ")]}";

struct stack {
    int top;   /* a token's index; 0, which is TOKEN_END, when empty */
    int depth; /* goes below zero */
};

struct conditional {
    int start;
    struct stack before[SHAPES];
    struct stack after[SHAPES]; /* the first live branch, which the rest of the source follows */
    unsigned uneven_before[SHAPES];
    bool uneven[SHAPES];
    bool has_live_branch, has_else, branch_is_dead;
};

struct matcher {
    struct token *items;
    int *below; /* for each opener, the one below it on its stack */
    int *twin;  /* for one that a later branch leaves open, its equal in the first branch */
    struct stack stacks[SHAPES];
    struct buffer conditionals;
    unsigned dead;           /* how many `#if 0` are open */
    unsigned uneven[SHAPES]; /* conditionals whose branches differ in how many they leave open */
    bool in_macros[SHAPES];  /* some macro's are unbalanced */
    int fault[SHAPES];       /* the first without a partner */
};

static int shape_in(const char *set, const struct token *token)
{
    for (int shape = 0; shape < SHAPES && token->kind == TOKEN_PUNCTUATOR; shape++)
        if (*token->text.data == set[shape])
            return shape;
    return -1;
}

static void blame(struct matcher *matcher, int shape, int index)
{
    if (!matcher->dead && !matcher->fault[shape])
        matcher->fault[shape] = index;
}

static void step(struct matcher *matcher, struct stack *stacks, int index)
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
            blame(matcher, shape, index);
        for (int other = 0; other < SHAPES && opener && !matcher->in_macros[shape]; other++)
            if (stacks[other].top > opener)
                blame(matcher, other, stacks[other].top);
    }
}

/* Conditionals. */

static struct conditional *innermost(const struct matcher *matcher)
{
    const struct buffer *all = &matcher->conditionals;
    return all->size ? (struct conditional *)(void *)(all->data + all->size) - 1 : NULL;
}

static void begin_branch(struct matcher *matcher, const struct token *keyword)
{
    struct conditional *conditional = innermost(matcher);
    conditional->has_else |= token_is(keyword, "else");
    conditional->branch_is_dead =
        token_is(keyword + 1, "0") && keyword[2].kind == TOKEN_DIRECTIVE_END;
    matcher->dead += conditional->branch_is_dead;
}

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
    buffer_append(&matcher->conditionals, &conditional, sizeof(conditional));
}

static void end_conditional(struct matcher *matcher, struct conditional *conditional)
{
    if (!conditional->has_else)
        end_branch(matcher, conditional);
    memcpy(matcher->stacks, conditional->after, sizeof(matcher->stacks));
    /* One that is uneven through another inside it, as an include guard is, does not
     * count again. */
    for (int shape = 0; shape < SHAPES; shape++)
        if (conditional->uneven[shape] && !matcher->dead &&
            matcher->uneven[shape] == conditional->uneven_before[shape])
            matcher->uneven[shape]++;
    matcher->conditionals.size -= sizeof(*conditional);
}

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

/* Returns the index of its end. */
static int match_directive(struct matcher *matcher, int start)
{
    struct stack stacks[SHAPES] = {0};
    int end = start;
    while (matcher->items[++end].kind != TOKEN_DIRECTIVE_END)
        step(matcher, stacks, end);
    matcher->items[start].reach = end - start;
    matcher->items[end].reach = start - end;
    for (int shape = 0; shape < SHAPES; shape++)
        if (stacks[shape].top || stacks[shape].depth)
            matcher->in_macros[shape] |= token_is(&matcher->items[start + 1], "define");
    return end;
}

static bool report(struct matcher *matcher, struct diagnostics *diagnostics)
{
    if (innermost(matcher)) {
        diagnose(diagnostics, SEVERITY_ERROR, matcher->items[innermost(matcher)->start].line,
                 "this conditional has no #endif");
        return false;
    }
    int first = INT_MAX;
    for (int shape = 0; shape < SHAPES; shape++) {
        blame(matcher, shape, matcher->stacks[shape].top);
        bool is_certain = !matcher->in_macros[shape] && matcher->uneven[shape] < 2;
        if (matcher->fault[shape] && matcher->fault[shape] < first && is_certain)
            first = matcher->fault[shape];
    }
    if (first == INT_MAX)
        return true;
    const struct token *token = &matcher->items[first];
    diagnose(diagnostics, SEVERITY_ERROR, token->line, "unbalanced brackets: this '%c' %s",
             *token->text.data, shape_in(openers, token) >= 0 ? "is not closed" : "closes nothing");
    return false;
}

static bool match(struct matcher *matcher, int count, struct diagnostics *diagnostics)
{
    struct token *items = matcher->items;
    const struct token *last = &items[count - (items[count].kind == TOKEN_DIRECTIVE_END)];
    bool sound = last->kind != TOKEN_UNENDED;
    if (!sound)
        diagnose(diagnostics, SEVERITY_ERROR, last->line, "this %s does not end",
                 *last->text.data == '/' ? "comment" : "raw string");
    for (int i = 1; i <= count; i++) {
        if (items[i].kind != TOKEN_DIRECTIVE) {
            step(matcher, matcher->stacks, i);
        } else {
            sound = sound && follow_conditional(matcher, i, diagnostics);
            i = match_directive(matcher, i);
        }
    }
    for (int i = 1; i <= count; i++) {
        int twin = matcher->twin[i];
        if (twin && !items[i].reach && twin + items[twin].reach > i)
            items[i].reach = twin + items[twin].reach - i;
    }
    return sound && report(matcher, diagnostics);
}

bool tokens_read(struct tokens *tokens, struct span source, struct diagnostics *diagnostics)
{
    struct lexer lexer = lexer_start(source);
    struct token token = {.text = {lexer.at, 0}, .line = 1};
    struct buffer all = {0};
    buffer_append(&all, &token, sizeof(token));
    do {
        token = lexer_next(&lexer);
        buffer_append(&all, &token, sizeof(token));
    } while (token.kind != TOKEN_END && !all.failed);

    size_t total = all.size / sizeof(token);
    int *links = all.failed || total > INT_MAX ? NULL : calloc(total, 2 * sizeof(*links));
    if (!links) {
        buffer_free(&all);
        *tokens = (struct tokens){0};
        diagnose(diagnostics, SEVERITY_ERROR, 0, "out of memory");
        return false;
    }
    struct matcher matcher = {.items = (void *)all.data, .below = links, .twin = links + total};
    *tokens = (struct tokens){matcher.items + 1, total - 2};
    bool ok = match(&matcher, (int)tokens->count, diagnostics);
    buffer_free(&matcher.conditionals);
    free(links);
    return ok;
}

void tokens_free(struct tokens *tokens)
{
    if (tokens->items)
        free(tokens->items - 1);
    *tokens = (struct tokens){0};
}
