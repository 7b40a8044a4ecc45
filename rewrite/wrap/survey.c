#include "rewrite/wrap/survey.h"

#include <stdlib.h>

#include "rewrite/wrap/outline.h"
#include "rewrite/wrap/signature.h"

/* The sizes of the three texts of a scope, to go back to when it closes. */
struct scope {
    size_t openers, closers, qualifier;
};

struct surveyor {
    struct survey *survey;
    enum wrap_form form;
    struct declarations declarations;
    struct signature signature;
    struct buffer openers, closers, qualifier, outer_scopes;
    struct buffer launches; /* an array of struct marked, with only names and places */
};

#define REFUSE(surveyor, place, ...)                                                          \
    diagnose(declarations_at(&(surveyor)->declarations, place), SEVERITY_ERROR, (place).line, \
             __VA_ARGS__)

/* ---- Scopes. An unnamed namespace needs no opening, since its names are seen outside. ---- */

static void open_scope(struct surveyor *surveyor, const struct declaration *declaration)
{
    struct scope outer = {surveyor->openers.size, surveyor->closers.size, surveyor->qualifier.size};
    buffer_append(&surveyor->outer_scopes, &outer, sizeof outer);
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
    struct scope outer;
    if (surveyor->outer_scopes.failed || !surveyor->outer_scopes.data)
        return;
    surveyor->outer_scopes.size -= sizeof outer;
    memcpy(&outer, surveyor->outer_scopes.data + surveyor->outer_scopes.size, sizeof outer);
    surveyor->openers.size = outer.openers;
    surveyor->closers.size = outer.closers;
    surveyor->qualifier.size = outer.qualifier;
}

/* ---- Marks. ---- */

static size_t keep(struct survey *survey, const struct buffer *text)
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
                              .order = survey->functions.size,
                              .lo = surveyor->signature.lo,
                              .hi = surveyor->signature.hi,
                              .is_for_cell = surveyor->signature.is_for_cell};
    function.openers = keep(survey, &surveyor->openers);
    function.closers = keep(survey, &surveyor->closers);
    function.qualifier = keep(survey, &surveyor->qualifier);
    function.parameters = keep(survey, &surveyor->signature.parameters);
    function.arguments = keep(survey, &surveyor->signature.arguments);
    function.types = keep(survey, &surveyor->signature.types);
    buffer_append(&survey->functions, &function, sizeof function);
}

/* `mark` is the pragma or the macro's name, and lies in no bracket. */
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
        REFUSE(surveyor, place, "%s",
               is_macro ? "DEVICE_LAUNCHABLE takes a function, as in DEVICE_LAUNCHABLE(f(const int "
                          "*lo, const int *hi))"
                        : "#pragma gpu_target must stand above a function");
    } else if (token_is(open - 1, "DEVICE_LAUNCHABLE")) {
        return; /* it has both marks */
    } else if (TOKENS_HAVE(first, open, "template") || token_is(open - 2, "::")) {
        REFUSE(surveyor, place, "a marked function cannot be a template or have a qualified name");
    } else {
        place = declaration->places[open - 1 - first];
        if (signature_read(&surveyor->signature, open, place.line,
                           declarations_at(&surveyor->declarations, place)))
            add_function(surveyor, open[-1].text, place);
        if (surveyor->form == WRAP_AS_UNIT &&
            !outline_prototype(&surveyor->survey->outline, declaration,
                               token_partner(is_macro ? mark + 1 : open)))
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
        buffer_append(&surveyor->launches, &(struct marked){launch[2].text, .place = place},
                      sizeof(struct marked));
}

static void take_marks(struct surveyor *surveyor, const struct declaration *declaration)
{
    int depth = 0;
    for (const struct token *token = declaration->first; token < declaration->end; token++) {
        struct place place = declaration->places[token - declaration->first];
        bool is_pragma = token->kind == TOKEN_DIRECTIVE;
        depth += (token->reach > 0) - (token->reach < 0);
        if (token_is(token, is_pragma ? "gpu" : "DEVICE_LAUNCH"))
            take_launch(surveyor, token, declaration->end, place);
        else if (!token_is(token, is_pragma ? "gpu_target" : "DEVICE_LAUNCHABLE"))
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

/* ---- The whole. ---- */

static int by_name(const void *a, const void *b)
{
    struct span x = ((const struct marked *)a)->name;
    struct span y = ((const struct marked *)b)->name;
    int order = memcmp(x.data, y.data, x.size < y.size ? x.size : y.size);
    return order ? order : (x.size > y.size) - (x.size < y.size);
}

static int by_name_and_order(const void *a, const void *b)
{
    size_t x = ((const struct marked *)a)->order;
    size_t y = ((const struct marked *)b)->order;
    int order = by_name(a, b);
    return order ? order : (x > y) - (x < y);
}

/* A declaration and the definition may both be marked. */
static void merge_repeats(struct surveyor *surveyor)
{
    struct survey *survey = surveyor->survey;
    struct marked *all = (void *)survey->functions.data;
    const char *strings = survey->strings.data;
    size_t count = survey->functions.size / sizeof *all;
    size_t kept = 1;
    qsort(all, count, sizeof *all, by_name_and_order);
    for (const struct marked *next = all + 1; next < all + count; next++) {
        const struct marked *last = &all[kept - 1];
        if (by_name(last, next))
            all[kept++] = *next;
        else if (strcmp(strings + last->types, strings + next->types) != 0 ||
                 strcmp(strings + last->qualifier, strings + next->qualifier) != 0)
            REFUSE(surveyor, next->place,
                   "another %.*s is marked at %.*s:%u, and there can be only one cuda_%.*s",
                   SPAN_ARG(next->name), SPAN_ARG(last->place.file), last->place.line,
                   SPAN_ARG(next->name));
    }
    survey->functions.size = kept * sizeof *all;
}

static void check_launches(struct surveyor *surveyor)
{
    const struct buffer *functions = &surveyor->survey->functions;
    const struct marked *launches = (void *)surveyor->launches.data;
    for (size_t i = 0; i < surveyor->launches.size / sizeof *launches; i++)
        if (!functions->size ||
            !bsearch(&launches[i], functions->data, functions->size / sizeof *launches,
                     sizeof *launches, by_name))
            REFUSE(surveyor, launches[i].place,
                   "%.*s is launched, but not marked with DEVICE_LAUNCHABLE or #pragma gpu_target",
                   SPAN_ARG(launches[i].name));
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
    bool whole = !survey->functions.failed && !survey->strings.failed && !survey->outline.failed &&
                 !surveyor.outer_scopes.failed && !surveyor.launches.failed;
    if (whole && survey->functions.size)
        merge_repeats(&surveyor);
    if (whole && !diagnostics->errors)
        check_launches(&surveyor);
    whole &= declarations_finish(&surveyor.declarations);
    log->failed |= !whole;
    signature_free(&surveyor.signature);
    buffer_free(&surveyor.openers);
    buffer_free(&surveyor.closers);
    buffer_free(&surveyor.qualifier);
    buffer_free(&surveyor.outer_scopes);
    buffer_free(&surveyor.launches);
    return whole && !diagnostics->errors;
}

void survey_free(struct survey *survey)
{
    buffer_free(&survey->functions);
    buffer_free(&survey->strings);
    buffer_free(&survey->outline);
}
