#include "server/worker/tools/hipify_options.h"

#include "rewrite/hipify/hipify.h"
#include "server/base/alloc.h"

enum action {
    BECOMES,     /* is replaced by the words in the rule's `hip`, if any */
    TAKES_VALUE, /* is replaced by `hip`, with the option's value joined on */
    SWITCHES,    /* sets a true-or-false setting of NVRTC's */
    IGNORED,     /* is dropped, with its value */
    TUNES_PTXAS, /* is dropped likewise, with a note, because the user may miss the effect */
    DEFINES,
    UNDEFINES,
    NAMES_TARGET,
    REFUSED,
};

enum setting {
    NONE,
    FAST_MATH,
    FTZ,
    PRECISE_DIV,
    PRECISE_SQRT,
    FMAD,
    RDC,
    DEFAULT_DEVICE,
    SETTINGS
};

/* `names` lists an option's spellings, without the dashes in front: NVRTC accepts a single or a
 * double dash. */
static const struct rule {
    const char *names;
    /* What becomes of an option. */
    enum action action;
    enum setting setting; /* turned on by a BECOMES option, or set by a SWITCHES option */
    const char *hip;
} rules[] = {
    {"use_fast_math", BECOMES, FAST_MATH, "-fgpu-approx-transcendentals"},
    {"ftz", SWITCHES, FTZ, NULL},
    {"prec-div", SWITCHES, PRECISE_DIV, NULL},
    {"prec-sqrt", SWITCHES, PRECISE_SQRT, NULL},
    {"fmad", SWITCHES, FMAD, NULL},
    {"rdc relocatable-device-code", SWITCHES, RDC, NULL},
    {"dc device-c dlto dlink-time-opt", BECOMES, RDC, NULL},
    {"default-device device-as-default-execution-space", BECOMES, DEFAULT_DEVICE, NULL},
    /* The key holds the working directory only for hiprtc's spellings of the debug options, so
     * the directory is kept out of the output. */
    {"G device-debug", BECOMES, NONE, "-g -fdebug-compilation-dir=."},
    {"lineinfo generate-line-info", BECOMES, NONE, "-gline-tables-only -fdebug-compilation-dir=."},
    {"disable-warnings", BECOMES, NONE, "-w"},
    {"std", TAKES_VALUE, NONE, "-std="},
    {"include-path I", TAKES_VALUE, NONE, "-I"},
    {"pre-include include", TAKES_VALUE, NONE, "--include="},
    {"define-macro D", DEFINES, NONE, NULL},
    {"undefine-macro U", UNDEFINES, NONE, NULL},
    {"arch gpu-architecture offload-arch", NAMES_TARGET, NONE, NULL},
    {"maxrregcount Xptxas ptxas-options", TUNES_PTXAS, NONE, NULL},
    {"restrict extra-device-vectorization device-int128 device-float128 minimal no-cache pch "
     "no-source-include ewp extensible-whole-program err-no display-error-number no-err-no "
     "no-display-error-number Wno-deprecated-gpu-targets",
     BECOMES, NONE, NULL},
    {"dopt split-compile Ofc Ofast-compile diag-error diag-suppress diag-warn brief-diagnostics "
     "builtin-move-forward builtin-initializer-list pch-dir pch-messages pch-verbose "
     "instantiate-templates-in-pch",
     IGNORED, NONE, NULL},
    {"optix-ir create-pch use-pch", REFUSED, NONE, NULL},
};

struct option {
    const struct rule *rule; /* or NULL */
    struct span whole, value;
};

struct translation {
    struct hip_options result;
    ARRAY(struct span) options;
    enum { UNSET, OFF, ON } settings[SETTINGS];
    struct diagnostics *diagnostics;
};

static const struct rule *rule_named(struct span name)
{
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        for (struct span names = span_of(rule->names); names.size;)
            if (span_equal(span_cut(&names, ' '), name))
                return rule;
    return NULL;
}

static struct span without_leading(struct span text, const char *characters)
{
    while (text.size && strchr(characters, *text.data))
        text = span_from(text, 1);
    return text;
}

/* Reads the option at `*index`, and moves `*index` past the option and its value. A value
 * follows "=" or a space, is the next item of `given`, or is joined to -D, -U or -I. */
static struct option read_option(struct spans given, size_t *index)
{
    struct option option = {.whole = without_leading(given.items[(*index)++], " ")};
    struct span text = without_leading(option.whole, "-"), name = {text.data, 0};
    if (text.size == option.whole.size || !text.size)
        return option;
    while (name.size < text.size && !strchr("= ", text.data[name.size]))
        name.size++;
    if (strchr("DUI", *text.data))
        name.size = 1;
    option.rule = rule_named(name);
    option.value = without_leading(span_from(text, name.size), "= ");
    if (option.rule && option.rule->action != BECOMES && option.rule->action != REFUSED &&
        name.size == text.size && *index < given.count)
        option.value = given.items[(*index)++];
    return option;
}

static void add_option(struct translation *translation, struct span option)
{
    XARRAY_PUSH(&translation->options, option);
}

static void add_joined(struct translation *translation, const char *name, struct span value)
{
    add_option(translation, span_of(xformat("%s%.*s", name, SPAN_ARG(value))));
}

static void add_macro(struct translation *translation, bool defines, struct span value)
{
    struct span body = value, name = span_cut(&body, '=');
    if (name.size == value.size)
        body = span_of("1");
    /* NDEBUG and HIP's macros are meant for hiprtc's built-in header, so they stay options. */
    if (span_is(name, "NDEBUG") || span_starts(without_leading(name, "_"), span_of("HIP")))
        add_joined(translation, defines ? "-D" : "-U", value);
    else if (!defines)
        buffer_printf(&translation->result.macros, "#undef %.*s\n", SPAN_ARG(name));
    else /* The blank line is for a body that ends in a backslash. */
        buffer_printf(&translation->result.macros, "#define %.*s %.*s\n\n", SPAN_ARG(name),
                      SPAN_ARG(body));
}

static void translate(struct translation *translation, struct option option)
{
    const struct rule *rule = option.rule;
    struct diagnostics *diagnostics = translation->diagnostics;
    switch (rule->action) {
    case BECOMES:
        translation->settings[rule->setting] = ON;
        for (struct span words = span_of(rule->hip); words.size;)
            add_option(translation, span_cut(&words, ' '));
        break;
    case TAKES_VALUE:
        add_joined(translation, rule->hip, option.value);
        break;
    case SWITCHES:
        translation->settings[rule->setting] = span_is(option.value, "true") ? ON : OFF;
        if (!span_is(option.value, "true") && !span_is(option.value, "false"))
            diagnose(diagnostics, SEVERITY_ERROR, 0, "%.*s takes true or false",
                     SPAN_ARG(option.whole));
        break;
    case DEFINES:
    case UNDEFINES:
        add_macro(translation, rule->action == DEFINES, option.value);
        break;
    case NAMES_TARGET:
        if (span_starts(option.value, span_of("sm_")) ||
            span_starts(option.value, span_of("compute_")))
            break;
        add_joined(translation, "--offload-arch=", option.value);
        translation->result.has_32_lanes = hipify_target_has_32_lanes(option.value);
        break;
    case TUNES_PTXAS:
        diagnose(diagnostics, SEVERITY_NOTE, 0, "%.*s tunes NVIDIA's assembler, and is left out",
                 SPAN_ARG(option.whole));
        break;
    case REFUSED:
        diagnose(diagnostics, SEVERITY_ERROR, 0, "%.*s has no counterpart in hiprtc",
                 SPAN_ARG(option.whole));
        break;
    case IGNORED:
        break;
    }
}

/* Adds Clang's options for the true-or-false settings. Fast math does not become -ffast-math,
 * which would also assume that there is no NaN or infinity, and reorder sums. */
static void add_settings(struct translation *translation)
{
    bool on[SETTINGS];
    bool is_fast = translation->settings[FAST_MATH] == ON;
    const bool defaults[SETTINGS] = {
        [FTZ] = is_fast, [PRECISE_DIV] = !is_fast, [PRECISE_SQRT] = !is_fast, [FMAD] = true};
    for (int i = 0; i < SETTINGS; i++)
        on[i] =
            translation->settings[i] == ON || (translation->settings[i] == UNSET && defaults[i]);
    if (on[FTZ])
        add_option(translation, span_of("-fgpu-flush-denormals-to-zero"));
    if (!on[PRECISE_DIV] && !on[PRECISE_SQRT]) /* Clang has a single option for both */
        add_option(translation, span_of("-fno-hip-fp32-correctly-rounded-divide-sqrt"));
    if (!on[FMAD])
        add_option(translation, span_of("-ffp-contract=off"));
    if (on[RDC])
        add_option(translation, span_of("-fgpu-rdc"));
    translation->result.is_device_default = on[DEFAULT_DEVICE];
}

struct hip_options hipify_options_translate(struct spans given, struct diagnostics *diagnostics)
{
    struct translation translation = {.diagnostics = diagnostics};
    bool asks_for_64_lanes = false;
    for (size_t i = 0; i < given.count;) {
        struct option option = read_option(given, &i);
        if (option.rule)
            translate(&translation, option);
        else
            add_option(&translation, option.whole);
        /* The word after -Xclang or -mllvm is Clang's or LLVM's, even if it looks like an option
         * of NVRTC's. */
        if ((span_is(option.whole, "-Xclang") || span_is(option.whole, "-mllvm")) &&
            i < given.count)
            add_option(&translation, given.items[i++]);
        if (span_is(option.whole, "-mwavefrontsize64"))
            asks_for_64_lanes = true;
    }
    add_settings(&translation);
    if (asks_for_64_lanes)
        translation.result.has_32_lanes = false;
    translation.result.options =
        (struct spans){translation.options.items, translation.options.count};
    return translation.result;
}
