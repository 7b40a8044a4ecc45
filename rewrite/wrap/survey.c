#include "rewrite/wrap/survey.h"

#include <stdlib.h>

#include "rewrite/wrap/outline.h"
#include "rewrite/wrap/signature.h"

/* The sizes of the surveyor's `openers`, `closers` and `qualifier` before a scope was opened.
 * Closing the scope cuts the three texts back to these sizes. */
struct scope {
    size_t openers, closers, qualifier;
};

struct surveyor {
    struct survey *survey;
    enum wrap_form form;
    struct declarations declarations;
    struct signature signature;
    struct buffer openers, closers, qualifier; /* of the current scope; see struct marked */
    ARRAY(struct scope) outer_scopes;
    ARRAY(struct marked) launches; /* with only names and places */
};

#define REFUSE(surveyor, place, ...)                                                          \
    diagnose(declarations_at(&(surveyor)->declarations, place), SEVERITY_ERROR, (place).line, \
             __VA_ARGS__)

/* ---- Scopes. ---- */

/* An unnamed namespace adds no text, because its names are visible outside. */
static void open_scope(struct surveyor *surveyor, const struct declaration *declaration)
{
    struct scope outer = {surveyor->openers.size, surveyor->closers.size, surveyor->qualifier.size};
    ARRAY_PUSH(&surveyor->outer_scopes, outer);
    int angles = 0;
    for (const struct token *token = declaration->first; token + 1 < declaration->end;
         token = token_skip(token, &angles))
        if (token->kind == TOKEN_NAME && !token_is(token + 1, "(") &&
            !TOKEN_IS_ANY(token, "extern", "inline", "namespace"))
            buffer_printf(&surveyor->qualifier, "%.*s::", SPAN_ARG(token->text));
    if (surveyor->qualifier.size > outer.qualifier) {
        tokens_print(&surveyor->openers, declaration->first, declaration->end - 1);
        buffer_append(&surveyor->openers, " ", 1);
        buffer_append(&surveyor->closers, " }", 2);
    }
}

static void close_scope(struct surveyor *surveyor)
{
    if (surveyor->outer_scopes.failed || !surveyor->outer_scopes.count)
        return;
    struct scope outer = surveyor->outer_scopes.items[--surveyor->outer_scopes.count];
    surveyor->openers.size = outer.openers;
    surveyor->closers.size = outer.closers;
    surveyor->qualifier.size = outer.qualifier;
}

/* ---- Marks. ---- */

/* Copies `text` and a NUL to the survey's strings, and returns the copy's offset. */
static size_t store_string(struct survey *survey, const struct buffer *text)
{
    size_t offset = survey->strings.size;
    buffer_append(&survey->strings, text->data, text->size);
    buffer_append(&survey->strings, "", 1);
    survey->strings.failed |= text->failed;
    return offset;
}

static void add_function(struct surveyor *surveyor, struct span name, struct place place)
{
    struct survey *survey = surveyor->survey;
    struct marked function = {name,
                              place,
                              .order = survey->functions.count,
                              .lo = surveyor->signature.lo,
                              .hi = surveyor->signature.hi,
                              .is_for_cell = surveyor->signature.is_for_cell};
    function.openers = store_string(survey, &surveyor->openers);
    function.closers = store_string(survey, &surveyor->closers);
    function.qualifier = store_string(survey, &surveyor->qualifier);
    function.parameters = store_string(survey, &surveyor->signature.parameters);
    function.arguments = store_string(survey, &surveyor->signature.arguments);
    function.types = store_string(survey, &surveyor->signature.types);
    ARRAY_PUSH(&survey->functions, function);
}

/* Adds the function that `mark` marks, or reports why that is impossible. `mark` is the pragma or
 * the name DEVICE_LAUNCHABLE, outside any bracket. */
static void take_mark(struct surveyor *surveyor, const struct declaration *declaration,
                      const struct token *mark)
{
    const struct token *first = declaration->first;
    struct place place = declaration->places[mark - first];
    bool is_macro = mark->kind == TOKEN_NAME;
    const struct token *open = NULL;
    if (!is_macro)
        open = declared_parameters(mark + 1, declaration->end);
    else if (mark + 1 < declaration->end && token_is(mark + 1, "("))
        open = declared_parameters(mark + 2, token_partner(mark + 1));

    if (!open || open[-1].kind != TOKEN_NAME) {
        if (is_macro)
            REFUSE(surveyor, place,
                   "DEVICE_LAUNCHABLE takes a function, as in DEVICE_LAUNCHABLE(f(const int "
                   "*lo, const int *hi))");
        else
            REFUSE(surveyor, place, "#pragma gpu_target must stand above a function");
    } else if (token_is(open - 1, "DEVICE_LAUNCHABLE")) {
        return; /* the function has both marks, and the macro will add it */
    } else if (TOKENS_HAVE(first, open, "template") || token_is(open - 2, "::")) {
        REFUSE(surveyor, place, "a marked function cannot be a template or have a qualified name");
    } else {
        place = declaration->places[open - 1 - first];
        if (signature_read(&surveyor->signature, open, place.line,
                           declarations_at(&surveyor->declarations, place)))
            add_function(surveyor, open[-1].text, place);
        const struct token *last = token_partner(open);
        if (is_macro)
            last = token_partner(mark + 1);
        if (surveyor->form == WRAP_AS_UNIT &&
            !outline_prototype(&surveyor->survey->outline, declaration, last))
            REFUSE(
                surveyor, place,
                "a separate unit cannot call a static or inline function that is not in a header");
    }
}

static void take_launch(struct surveyor *surveyor, const struct token *launch,
                        const struct token *end, struct place place)
{
    if (surveyor->form == WRAP_FOR_JIT)
        REFUSE(surveyor, place,
               "a launch is host code, which 'warmjit wrap' rewrites; hide it from a run-time "
               "compile with #ifndef __CUDACC_RTC__");
    else if (launch->kind == TOKEN_DIRECTIVE)
        REFUSE(surveyor, place,
               "#pragma gpu is rewritten only in the source itself; in a header or a macro, use "
               "DEVICE_LAUNCH(f)(...)");
    else if (end - launch < 4 || !token_is(launch + 1, "(") || !TOKEN_IS_ANY(launch + 3, ",", ")"))
        REFUSE(surveyor, place, "DEVICE_LAUNCH takes a function's bare name, and perhaps a stream");
    else
        ARRAY_PUSH(&surveyor->launches, (struct marked){launch[2].text, .place = place});
}

static void take_marks(struct surveyor *surveyor, const struct declaration *declaration)
{
    int depth = 0;
    for (const struct token *token = declaration->first; token < declaration->end; token++) {
        struct place place = declaration->places[token - declaration->first];
        const char *launch_word = "DEVICE_LAUNCH";
        const char *mark_word = "DEVICE_LAUNCHABLE";
        if (token->kind == TOKEN_DIRECTIVE) {
            launch_word = "gpu";
            mark_word = "gpu_target";
        }
        if (token->reach > 0)
            depth++;
        else if (token->reach < 0)
            depth--;
        if (token_is(token, launch_word))
            take_launch(surveyor, token, declaration->end, place);
        else if (!token_is(token, mark_word))
            continue;
        else if (depth)
            REFUSE(surveyor, place, "only a function at namespace scope can be marked");
        else
            take_mark(surveyor, declaration, token);
    }
}

static void check_directive(struct surveyor *surveyor, const struct step *step)
{
    if ((span_is(step->keyword, "define") || span_is(step->keyword, "undef")) &&
        !step->predefined &&
        (span_is(step->subject, "DEVICE_LAUNCHABLE") || span_is(step->subject, "DEVICE_LAUNCH")))
        REFUSE(surveyor, step->place, "this would hide the marks; put it under #ifndef %.*s",
               SPAN_ARG(step->subject));
}

/* ---- Checks over the whole transcript. ---- */

static int compare_numbers(size_t x, size_t y)
{
    if (x < y)
        return -1;
    return x > y;
}

static int compare_names(const void *a, const void *b)
{
    struct span x = ((const struct marked *)a)->name;
    struct span y = ((const struct marked *)b)->name;
    size_t common = x.size;
    if (y.size < common)
        common = y.size;
    int order = memcmp(x.data, y.data, common);
    if (order)
        return order;
    return compare_numbers(x.size, y.size);
}

static int compare_names_then_order(const void *a, const void *b)
{
    size_t x = ((const struct marked *)a)->order;
    size_t y = ((const struct marked *)b)->order;
    int order = compare_names(a, b);
    if (order)
        return order;
    return compare_numbers(x, y);
}

/* Sorts the functions, of which there must be some, and keeps only the first mark of each. A
 * function's declaration and definition may both be marked, but two different functions cannot
 * share a name. */
static void merge_repeats(struct surveyor *surveyor)
{
    struct survey *survey = surveyor->survey;
    struct marked *all = survey->functions.items;
    const char *strings = survey->strings.data;
    size_t count = survey->functions.count;
    size_t kept = 1;
    qsort(all, count, sizeof *all, compare_names_then_order);
    for (const struct marked *next = all + 1; next < all + count; next++) {
        const struct marked *last = &all[kept - 1];
        if (compare_names(last, next))
            all[kept++] = *next;
        else if (strcmp(strings + last->types, strings + next->types) != 0 ||
                 strcmp(strings + last->qualifier, strings + next->qualifier) != 0)
            REFUSE(surveyor, next->place,
                   "another %.*s is marked at %.*s:%u, and there can be only one cuda_%.*s",
                   SPAN_ARG(next->name), SPAN_ARG(last->place.file), last->place.line,
                   SPAN_ARG(next->name));
    }
    survey->functions.count = kept;
}

static void check_launches(struct surveyor *surveyor)
{
    const struct survey *survey = surveyor->survey;
    ARRAY_FOREACH (const struct marked, launch, &surveyor->launches)
        if (!survey->functions.count ||
            !bsearch(launch, survey->functions.items, survey->functions.count, sizeof *launch,
                     compare_names))
            REFUSE(surveyor, launch->place,
                   "%.*s is launched, but not marked with DEVICE_LAUNCHABLE or #pragma gpu_target",
                   SPAN_ARG(launch->name));
}

bool survey_take(struct survey *survey, const struct wrap_input *input, struct buffer *log)
{
    struct surveyor surveyor = {
        survey, input->form,
        .declarations = {linemarks_start(input->transcript), .diagnostics.log = log}};
    const struct diagnostics *diagnostics = &surveyor.declarations.diagnostics;
    for (struct declaration next;
         (next = declarations_next(&surveyor.declarations)).kind != DECLARATION_END;) {
        if (next.kind == DECLARATION_DIRECTIVE)
            check_directive(&surveyor, &next.step);
        else
            take_marks(&surveyor, &next);
        if (input->form == WRAP_AS_UNIT)
            outline_declaration(&survey->outline, &next);
        if (next.kind == DECLARATION_OPEN)
            open_scope(&surveyor, &next);
        else if (next.kind == DECLARATION_CLOSE)
            close_scope(&surveyor);
    }
    bool had_memory = !survey->functions.failed && !survey->strings.failed &&
                      !survey->outline.failed && !surveyor.outer_scopes.failed &&
                      !surveyor.launches.failed;
    if (had_memory && survey->functions.count)
        merge_repeats(&surveyor);
    if (had_memory && !diagnostics->errors)
        check_launches(&surveyor);
    if (!declarations_finish(&surveyor.declarations))
        had_memory = false;
    if (!had_memory)
        log->failed = true;
    signature_free(&surveyor.signature);
    buffer_free(&surveyor.openers);
    buffer_free(&surveyor.closers);
    buffer_free(&surveyor.qualifier);
    ARRAY_FREE(&surveyor.outer_scopes);
    ARRAY_FREE(&surveyor.launches);
    return had_memory && !diagnostics->errors;
}

void survey_free(struct survey *survey)
{
    ARRAY_FREE(&survey->functions);
    buffer_free(&survey->strings);
    buffer_free(&survey->outline);
}
