/* The self-test's scripts for the compilers whose snapshots are of their steps. */
#include "server/base/alloc.h"
#include "server/snapshot/test_script.h"
#include "server/snapshot/trust.h"

static const unsigned trials[] = {TRUST_ALL};

static const struct test_compile compiles[] = {
    {MUST_BUILD, true}, {MUST_COMPILE, false}, {MUST_EQUAL, false},
    {MUST_BUILD, true}, {MUST_COMPILE, false}, {MUST_EQUAL, false},
};
enum { COMPILES_PER_MODE = 3 };

/* Returns a request for the sample's compiler, without options or a source. */
static struct request request_like(const struct request *sample, const char *name)
{
    return (struct request){.toolchain = sample->toolchain,
                            .command = sample->command,
                            .cwd = sample->cwd,
                            .name = span_of(name),
                            .real_name = span_of(name)};
}

/* ---- nvcc. The test compiles for a cubin and for an object, and so meets each step both with and
 * without a module id from another. ---- */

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

static bool put_nvcc_request(struct writer *writer, size_t index,
                             const struct test_setting *setting)
{
    const struct request *sample = setting->sample;
    ARRAY(struct span) options = {0};
    XARRAY_PUSH(&options, span_of(index < COMPILES_PER_MODE ? "-cubin" : "-c"));
    for (size_t i = 0; i < sample->options.count; i++)
        for (size_t j = 0; j < host_option_width(sample->options, i); j++)
            XARRAY_PUSH(&options, sample->options.items[i + j]);
    struct request request = request_like(sample, SCRATCH_DIRECTORY "self-test.cu");
    request.options = (struct spans){options.items, options.count};
    request.source = span_of(compiles[index].demand == MUST_BUILD ? EARLIER_SOURCE : LATER_SOURCE);
    request_put(writer, 1, &request);
    ARRAY_FREE(&options);
    return true;
}

const struct test_script nvcc_test_script = {trials, COUNT_OF(trials), compiles, COUNT_OF(compiles),
                                             .put_request = put_nvcc_request};

/* ---- Clang for HIP. An object has a step for the GPU and a step for the host. ---- */

/* The test needs none of ROCm's files. The text before the cut has a warning and a line's number,
 * for both of which Clang numbers the source's lines. */
#define HIP_START                                                                              \
    "#define __global__ __attribute__((global))\n"                                             \
    "#define NEXT(x) ((x) + __COUNTER__)\n"                                                    \
    "struct dim3 { unsigned x, y, z; };\n"                                                     \
    "int hipConfigureCall(dim3, dim3, unsigned long, void *);\n"                               \
    "extern \"C\" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void " \
    "*);\n"                                                                                    \
    "constexpr int first(int x) { int unused = 0; return NEXT(x) + __LINE__; }\n"              \
    "static __attribute__((device)) int hidden = NEXT(3);\n"                                   \
    "#include <float.h>\n"
#define HIP_EARLIER_SOURCE HIP_START "__global__ void earlier(int *x) { *x = first(1); }\n"
/* The last two warnings quote the last line, and are about the very end of the source. */
#define HIP_LATER_SOURCE                                                       \
    HIP_START "template <int n> __global__ void k(float *x) {\n"               \
              "    *x = first(NEXT(n)) + __LINE__ * FLT_EPSILON + hidden++;\n" \
              "}\n"                                                            \
              "#include <limits.h>\n"                                          \
              "void *later() { int idle; return (void *)k<CHAR_BIT>; }"

static bool put_hipcc_request(struct writer *writer, size_t index,
                              const struct test_setting *setting)
{
    static const char *const words[] = {
        "-c",    "--offload-arch=gfx906", "-nogpuinc", "-nogpulib",   "-std=c++14", "-O1",
        "-Wall", "-Wnewline-eof",         "-o",        "self-test.o", "-x",         "hip"};
    struct span options[COUNT_OF(words)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        options[i] = span_of(words[i]);
    struct span outputs[SLOT_COUNT] = {span_of("self-test.o"), span_of(""), span_of("")};
    struct request request = request_like(setting->sample, SCRATCH_DIRECTORY "self-test.hip");
    request.options = (struct spans){options, COUNT_OF(options)};
    request.output_paths = (struct spans){outputs, SLOT_COUNT};
    request.source =
        span_of(compiles[index].demand == MUST_BUILD ? HIP_EARLIER_SOURCE : HIP_LATER_SOURCE);
    request_put(writer, 1, &request);
    return true;
}

const struct test_script hipcc_test_script = {trials,
                                              COUNT_OF(trials),
                                              compiles,
                                              COMPILES_PER_MODE,
                                              .must_warn = true,
                                              .put_request = put_hipcc_request};
