/* The self-test's script for a compiler that is a library. */
#include "server/base/alloc.h"
#include "server/snapshot/test_script.h"
#include "server/snapshot/trust.h"

/* This header draws a warning from NVRTC, names a macro in a way that no search of the text would
 * find, and has a symbol whose name is derived from the program's name. */
static const char header[] = "#define JOIN(a, b) a##b\n"
                             "#define WHERE __FILE__\n"
                             "template <class T> __device__ T twice(T x) { return x + x; }\n"
                             "template <class T> __device__ T own(T x) { return x; }\n"
                             "__device__ int first(int x) { int unused; return x; }\n"
                             "namespace { __device__ int hidden = 3; }\n"
                             "struct JOIN(PAS, TED);\n"
                             "#ifdef TESTED\n"
                             "#endif\n";
static const char last_header[] = "#define BASE(kind) __BASE_##kind##__\n"
                                  "__device__ const char *where = BASE(FILE);\n";

/* Each source begins as an autotuner's does. The format takes the value of LEADING. */
#define PREAMBLE "#define LEADING %zu\n#line 7\n"
/* This line comes next, unless the name must come before all code. */
#define FIRST_LINE "static __device__ int own(int x) { return x + 1; }\n"
#define START "#include \"test.h\"\n"
#define KERNELS                                                                                    \
    "template <int n> __global__ void k(const char **s, int *x) {\n"                               \
    "    int idle; *x == 2; *s = WHERE; if (*x);\n"                                                \
    "    *x = [&] { return own(twice(n * LATE)) + first(__LINE__) + hidden++; }();\n"              \
    "}\n"                                                                                          \
    "__global__ void plain(const char **s, int *x) { *s = WHERE; *x = LATE + LEADING + hidden++; " \
    "}"

enum step {
    STEP_BUILD,
    STEP_PASTED,
    STEP_TESTED,
    STEP_FILE,
    STEP_EXPRESSIONS,
    STEP_RESUME,
    STEP_PLAIN,
    STEP_STAGED_IR, /* LTO IR holds the program's name in other places */
    STEP_PLAIN_IR,
    STEP_COUNT,
};

static const struct test_compile compiles[STEP_COUNT] = {
    [STEP_BUILD] = {MUST_BUILD, true},          [STEP_PASTED] = {MUST_DECLINE, false},
    [STEP_TESTED] = {MUST_DECLINE, false},      [STEP_FILE] = {MUST_DECLINE, false},
    [STEP_EXPRESSIONS] = {MUST_COMPILE, false}, [STEP_RESUME] = {MUST_COMPILE, false},
    [STEP_PLAIN] = {MUST_EQUAL, false},         [STEP_STAGED_IR] = {MUST_COMPILE, true},
    [STEP_PLAIN_IR] = {MUST_EQUAL, false},
};

/* A step uses its own name and values of LATE and LEADING only if late names or late macros are on
 * trial. Otherwise the step uses those of STEP_BUILD. */
static const struct {
    const char *source;
    const char *name;
    const char *value;
    const char *other_macro;
    unsigned feature; /* the step is skipped unless this feature is on trial */
} steps[STEP_COUNT] = {
    [STEP_BUILD] = {START "__global__ void k() {}\n", "a.cu", "-DLATE=1", NULL, 0},
    [STEP_PASTED] = {START KERNELS, "a.cu", "-DLATE=1", "-DPASTED=int", TRUST_LATE_MACROS},
    [STEP_TESTED] = {START KERNELS, "a.cu", "-DLATE=1", "-DTESTED", TRUST_LATE_MACROS},
    [STEP_FILE] = {START "#include \"last.h\"\n" KERNELS, "a.cu", "-DLATE=1", NULL,
                   TRUST_LATE_NAME},
    [STEP_EXPRESSIONS] = {START KERNELS, "a.cu", "-DLATE=1", NULL, TRUST_LATE_EXPRESSIONS},
    [STEP_RESUME] = {START KERNELS, "an-other.name.cu", "-DLATE=(40 + 2)", NULL, 0},
    [STEP_PLAIN] = {START KERNELS, "an-other.name.cu", "-DLATE=(40 + 2)", NULL, 0},
    [STEP_STAGED_IR] = {START KERNELS, "b.cu", "-DLATE=1", NULL, TRUST_LATE_NAME},
    [STEP_PLAIN_IR] = {START KERNELS, "b.cu", "-DLATE=1", NULL, TRUST_LATE_NAME},
};

/* The sets of features to try. All features come first, since that nearly always passes. */
static const unsigned trials[] = {TRUST_ALL, TRUST_CUTS, TRUST_CUTS | TRUST_LATE_NAME,
                                  TRUST_CUTS | TRUST_LATE_MACROS,
                                  TRUST_CUTS | TRUST_LATE_EXPRESSIONS};

/* What the step adds to the options, or NULL. */
static const char *option_of(const struct compiler *compiler, enum step step)
{
    const char *const *for_ir = compiler->output_options[OUTPUT_LTOIR];
    if (step < STEP_STAGED_IR)
        return steps[step].other_macro;
    if (!for_ir)
        return NULL;
    return for_ir[0];
}

static bool put_request(struct writer *writer, size_t index, const struct test_setting *setting)
{
    enum step step = (enum step)index;
    unsigned features = setting->features;
    const struct compiler *compiler = setting->sample->toolchain.compiler;
    const char *option = option_of(compiler, step);
    if (steps[step].feature & ~features || (step >= STEP_STAGED_IR && !option))
        return false;
    enum step named = STEP_BUILD;
    if (features & TRUST_LATE_NAME)
        named = step;
    enum step valued = STEP_BUILD;
    if (features & TRUST_LATE_MACROS)
        valued = step;
    struct span options[] = {setting->test_option, span_of("-std=c++17"),
                             span_of(steps[valued].value), span_of(option)};
    size_t option_count = COUNT_OF(options);
    if (!option)
        option_count--;
    struct span expressions[] = {span_of("k< 2 >"), span_of("k<1>"), span_of("plain")};
    size_t expression_count = COUNT_OF(expressions);
    if (!(features & TRUST_LATE_EXPRESSIONS) || step == STEP_BUILD)
        expression_count = 0;
    else if (compiler->shuffles_expressions && step != STEP_EXPRESSIONS)
        expression_count = 1;
    const char *first_line = FIRST_LINE;
    if (compiler->declarations_keep_name)
        first_line = "";
    char *source =
        xformat(PREAMBLE "%s%s", strlen(steps[valued].value), first_line, steps[step].source);
    struct request request = {
        .toolchain = setting->sample->toolchain,
        .header_names = {(struct span[]){span_of("test.h"), span_of("last.h")}, 2},
        .header_texts = {(struct span[]){span_of(header), span_of(last_header)}, 2},
        .options = {options, option_count},
        .cwd = span_of("/"),
        .name = span_of(steps[named].name),
        .source = span_of(source),
        .name_expressions = {expressions, expression_count},
    };
    request_put(writer, 1, &request);
    free(source);
    return true;
}

const struct test_script library_test_script = {
    trials, COUNT_OF(trials), compiles, STEP_COUNT, .must_warn = true, .put_request = put_request};
