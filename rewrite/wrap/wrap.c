#include "rewrite/wrap/wrap.h"

#include "rewrite/wrap/launch.h"
#include "rewrite/wrap/survey.h"

/* Appends the kernel for `function`, or only its prototype. The kernel is all on a single line, so
 * that every diagnostic names the function's line. */
static void print_kernel(struct buffer *out, const struct marked *function, const char *strings,
                         bool with_body)
{
    place_print(out, function->place);
    buffer_printf(out, "%sextern \"C\" __global__ void cuda_%.*s(%s)", strings + function->openers,
                  SPAN_ARG(function->name), strings + function->parameters);
    const char *bounds = "lo, hi";
    if (function->is_for_cell)
        bounds = "wj_lo, wj_hi";
    if (with_body)
        buffer_printf(out, " { for (wj_cells wj_cell(%s); wj_cell.wj_next();) ::%s%.*s(%s); }",
                      bounds, strings + function->qualifier, SPAN_ARG(function->name),
                      strings + function->arguments);
    else
        buffer_append(out, ";", 1);
    buffer_printf(out, "%s\n", strings + function->closers);
}

static void print_kernels(struct buffer *out, const struct survey *survey, bool with_bodies)
{
    ARRAY_FOREACH (const struct marked, function, &survey->functions)
        print_kernel(out, function, survey->strings.data, with_bodies);
}

static void print_support(struct buffer *out, const struct wrap_input *input)
{
    place_print(out, (struct place){span_of("warmjit/device/launch.h"), 1});
    buffer_append(out, input->support.data, input->support.size);
}

/* Appends `source` and two newlines, because a source may end within a line or even with a
 * backslash. */
static void print_source(struct buffer *out, struct span source)
{
    marks_erase(out, source);
    buffer_append(out, "\n\n", 2);
}

static void print_for_jit(struct buffer *out, const struct wrap_input *input,
                          const struct survey *survey)
{
    print_source(out, input->source);
    if (survey->functions.count)
        print_support(out, input);
    print_kernels(out, survey, true);
}

static void print_for_host(struct buffer *out, const struct wrap_input *input,
                           const struct survey *survey)
{
    print_support(out, input);
    ARRAY_FOREACH (const struct marked, function, &survey->functions)
        buffer_printf(out, "WJ_DECLARE_LAUNCH(%.*s)\n", SPAN_ARG(function->name));

    if (input->form == WRAP_AS_UNIT) {
        print_source(out, buffer_span(&survey->outline));
        print_kernels(out, survey, true);
    } else {
        struct buffer name = {0};
        place_quote(&name, input->name);
        place_print(out, (struct place){buffer_span(&name), 1});
        out->failed |= name.failed;
        buffer_free(&name);
        print_source(out, input->source);
        buffer_printf(out, "#ifdef WJ_SEPARATE_KERNELS\n");
        print_kernels(out, survey, false);
        buffer_printf(out, "#else\n");
        print_kernels(out, survey, true);
        buffer_printf(out, "#endif\n");
    }

    ARRAY_FOREACH (const struct marked, function, &survey->functions) {
        place_print(out, function->place);
        buffer_printf(out, "WJ_DEFINE_LAUNCH(%.*s, %scuda_%.*s, %zu, %zu)\n",
                      SPAN_ARG(function->name), survey->strings.data + function->qualifier,
                      SPAN_ARG(function->name), function->lo, function->hi);
    }
}

bool wrap_write(struct buffer *out, const struct wrap_input *input, struct buffer *log)
{
    struct survey survey = {0};
    bool sound = survey_take(&survey, input, log);
    if (sound && input->form == WRAP_FOR_JIT)
        print_for_jit(out, input, &survey);
    else if (sound)
        print_for_host(out, input, &survey);
    survey_free(&survey);
    return sound;
}
