/* The self-test's script for nvcc, whose snapshots are of its steps. The test compiles for a cubin
 * and for an object, and so meets each step both with and without a module id from another. */
#include "server/base/alloc.h"
#include "server/snapshot/test_script.h"
#include "server/snapshot/trust.h"

/* The text before the cut has a warning, macros with a state, and a name that holds the module id.
 */
#define START                                                              \
    "#define NEXT(x) ((x) + __COUNTER__)\n"                                \
    "static __device__ int first(int x) { int unused; return NEXT(x); }\n" \
    "namespace { __device__ int hidden = NEXT(3); }\n"                     \
    "#include <float.h>\n"
#define EARLIER_SOURCE START "__global__ void earlier(int *x) { *x = first(1) + hidden; }\n"
/* This source is longer than the earlier, has an include after the cut, and lacks a final newline.
 */
#define LATER_SOURCE                                                                 \
    START "template <int n> __global__ void k(float *x) {\n"                         \
          "    int idle; *x = first(NEXT(n)) + __LINE__ * FLT_EPSILON + hidden++;\n" \
          "}\n"                                                                      \
          "#include <limits.h>\n"                                                    \
          "void *later() { return (void *)k<CHAR_BIT>; }\n"                          \
          "__global__ void last(int *x) { *x = __LINE__; }"

static const struct test_compile compiles[] = {
    {MUST_BUILD, true}, {MUST_COMPILE, false}, {MUST_EQUAL, false}, /* for a cubin */
    {MUST_BUILD, true}, {MUST_COMPILE, false}, {MUST_EQUAL, false}, /* for an object */
};

/* Returns how many words, from `index` on, choose the host compiler. */
static size_t host_option_width(struct spans options, size_t index)
{
    struct span value = options.items[index];
    bool has_value = span_contains(value, "=");
    while (span_starts(value, span_of("-")))
        value = span_from(value, 1);
    struct span name = span_cut(&value, '=');
    if (span_is(name, "allow-unsupported-compiler"))
        return 1;
    if (!span_is(name, "ccbin") && !span_is(name, "compiler-bindir"))
        return 0;
    if (has_value || index + 1 == options.count)
        return 1;
    return 2;
}

static bool put_request(struct writer *writer, size_t index, const struct test_setting *setting)
{
    const struct request *sample = setting->sample;
    ARRAY(struct span) options = {0};
    XARRAY_PUSH(&options, span_of(index < COUNT_OF(compiles) / 2 ? "-cubin" : "-c"));
    for (size_t i = 0; i < sample->options.count; i++)
        for (size_t j = 0; j < host_option_width(sample->options, i); j++)
            XARRAY_PUSH(&options, sample->options.items[i + j]);
    struct request request = {
        .toolchain = sample->toolchain,
        .command = sample->command,
        .options = {options.items, options.count},
        .cwd = sample->cwd,
        .name = span_of(SCRATCH_DIRECTORY "self-test.cu"),
        .real_name = span_of(SCRATCH_DIRECTORY "self-test.cu"),
        .source = span_of(compiles[index].demand == MUST_BUILD ? EARLIER_SOURCE : LATER_SOURCE),
    };
    request_put(writer, 1, &request);
    ARRAY_FREE(&options);
    return true;
}

static const unsigned trials[] = {TRUST_ALL};

const struct test_script steps_test_script = {trials, COUNT_OF(trials), compiles,
                                              COUNT_OF(compiles), .put_request = put_request};
