#include "bench/rewrite.h"

#include <stdio.h>

#include "bench/harness.h"
#include "rewrite/hipify/hipify.h"
#include "rewrite/wrap/launch.h"
#include "rewrite/wrap/wrap.h"

enum { MEGABYTE = 1000 * 1000, SCALE = 10, ROUNDS = 3 };

static bool run_hipify(struct span source, struct buffer *out, struct diagnostics *diagnostics)
{
    return hipify(source, (struct hipify_options){0}, out, diagnostics);
}

/* The source has no macros, and so can stand for the preprocessor's output. The preprocessor's own
 * time is thus left out. */
static bool run_wrap(struct span source, struct buffer *out, struct diagnostics *diagnostics)
{
    struct buffer text = {0};
    buffer_printf(&text, "# 1 \"%.*s\"\n", SPAN_ARG(diagnostics->file));
    size_t mark = text.size;
    bool done = launches_rewrite(&text, source, diagnostics);
    struct transcript transcript = {.text = buffer_span(&text)};
    struct wrap_input input = {WRAP_FOR_HOST, diagnostics->file, span_from(transcript.text, mark),
                               span_of("\n"), &transcript};
    done = done && wrap_write(out, &input, diagnostics->log);
    buffer_free(&text);
    return done;
}

static const struct workload {
    const char *name;
    bool (*rewrite)(struct span source, struct buffer *out, struct diagnostics *diagnostics);
    /* The source is as many copies of `opening` as fit, and then as many copies of `closing`. Each
     * @ in an opening is replaced by the number of that copy. */
    const char *opening, *closing;
} workloads[] = {
    {"hipify", run_hipify,
     "#define CHECK(call) if ((call) != cudaSuccess) puts(\"cudaMalloc\") // a comment\n"
     "template <class T> __global__ void sum(T *x) {\n"
     "    for (int d = warpSize / 2; d; d /= 2) *x += __shfl_down_sync(0xffffffff, *x, d);\n"
     "}\n"
     "void run(float *x, cudaStream_t s) {\n"
     "#ifdef MANAGED\n    CHECK(cudaMallocManaged(&x, 4096));\n#endif\n"
     "    sum<float><<<dim3(4, 4), 256, 0, s>>>(x);\n"
     "}\n",
     ""},
    {"hipify, all nested", run_hipify, "#if A\nk<<<g, b>>>([] {\n", "});\n#endif\n"},
    {"wrap", run_wrap,
     "#pragma gpu_target\n"
     "void fill@(const int *lo, const int *hi, double *x, const int *x_lo, const int *x_hi) {\n"
     "    x[lo[0] - x_lo[0]] = 1; // a comment\n"
     "}\n"
     "void run@(const int *lo, const int *hi, double *x) {\n"
     "#pragma gpu\n    fill@(lo, hi, x, lo, hi);\n"
     "}\n",
     ""},
};

static int64_t time_rewrite(const struct workload *workload, size_t size)
{
    struct samples samples = {0};
    struct buffer source = {0};
    size_t count = 0;
    for (char number[24]; source.size + count * strlen(workload->closing) < size; count++) {
        snprintf(number, sizeof number, "%zu", count);
        buffer_append_replacing(&source, span_of(workload->opening), "@", span_of(number));
    }
    while (count--)
        buffer_append(&source, workload->closing, strlen(workload->closing));
    for (int round = 0; round < ROUNDS; round++) {
        struct buffer out = {0}, log = {0};
        struct diagnostics diagnostics = {&log, span_of("bench.cu"), 0};
        int64_t began = clock_now();
        bool done = workload->rewrite(buffer_span(&source), &out, &diagnostics);
        sample_add(&samples, clock_now() - began);
        if (!done || span_equal(buffer_span(&out), buffer_span(&source)))
            die("%s rewrote nothing: %s", workload->name, buffer_span(&log).data);
        buffer_free(&out);
        buffer_free(&log);
    }
    int64_t median = sample_quantile(&samples, 0.5);
    buffer_free(&source);
    ARRAY_FREE(&samples);
    return median;
}

void bench_rewrite(void)
{
    for (const struct workload *each = workloads; each < workloads + COUNT_OF(workloads); each++) {
        char work[64];
        snprintf(work, sizeof work, "%s, %d MB", each->name, SCALE);
        int64_t small = time_rewrite(each, MEGABYTE);
        row_within(work, time_rewrite(each, SCALE * MEGABYTE), "10 times 1 MB", SCALE * small, 0);
    }
}
