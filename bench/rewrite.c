#include "bench/rewrite.h"

#include <stdio.h>

#include "bench/harness.h"
#include "rewrite/hipify.h"

enum { MEGABYTE = 1000 * 1000, SCALE = 10, ROUNDS = 3 };

static bool run_hipify(struct span source, struct buffer *out, struct diagnostics *diagnostics)
{
    return hipify(source, (struct hipify_options){0}, out, diagnostics);
}

static const struct workload {
    const char *name;
    bool (*rewrite)(struct span source, struct buffer *out, struct diagnostics *diagnostics);
    /* The source is as many openings as fit, and then as many closings. */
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
};

static int64_t time_rewrite(const struct workload *workload, size_t size)
{
    struct buffer source = {0}, samples = {0};
    size_t count = size / (strlen(workload->opening) + strlen(workload->closing));
    for (size_t i = 0; i < 2 * count; i++) {
        const char *part = i < count ? workload->opening : workload->closing;
        buffer_append(&source, part, strlen(part));
    }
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
    buffer_free(&samples);
    return median;
}

void bench_rewrite(void)
{
    for (const struct workload *each = workloads; each < workloads + COUNT_OF(workloads); each++) {
        char work[64];
        snprintf(work, sizeof work, "%s, %d MB", each->name, SCALE);
        int64_t small = time_rewrite(each, MEGABYTE);
        row_within(work, time_rewrite(each, SCALE * MEGABYTE), "10 times 1 MB", SCALE * small);
    }
}
