/* `make bench`: each row beside its baseline, interleaved in one run, as medians. Every kernel that
 * warmjit compiles here is also checked against the compiler's own bytes. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/direct.h"
#include "common/files.h"

enum { SLOW_ROUNDS = 5, QUICK_ROUNDS = 21, HITS_PER_ROUND = 1000, RANKS = 64, SOURCE_LIMIT = 1024 };

/* A kernel with room for its text. Each call of a maker gives one that has not been seen before. */
struct variant {
    struct kernel kernel;
    char source[SOURCE_LIMIT];
};

typedef const struct kernel *maker(struct variant *variant);

static unsigned serial;

static const struct kernel *make_cub(struct variant *variant)
{
    static char include[PATH_MAX];
    static char cccl[PATH_MAX];
    path_format(include, "-I%s/include", getenv("CUDA_HOME"));
    path_format(cccl, "%s/cccl", include);
    snprintf(variant->source, SOURCE_LIMIT,
             "#include <cub/block/block_reduce.cuh>\n"
             "extern \"C\" __global__ void sum(const float *in, float *out) {\n"
             "    using Reduce = cub::BlockReduce<float, 128>;\n"
             "    __shared__ Reduce::TempStorage storage;\n"
             "    float total = Reduce(storage).Sum(in[threadIdx.x]);\n"
             "    if (threadIdx.x == 0) *out = total + %u;\n"
             "}\n",
             ++serial);
    variant->kernel = (struct kernel){"sum.cu", variant->source, {"-arch=sm_90", include, cccl}};
    return &variant->kernel;
}

static const struct kernel *make_saxpy(struct variant *variant)
{
    snprintf(variant->source, SOURCE_LIMIT,
             "extern \"C\" __global__ void saxpy(float a, const float *x, float *y) {\n"
             "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
             "    y[i] += a * x[i] + %u;\n"
             "}\n",
             ++serial);
    variant->kernel = (struct kernel){"saxpy.cu", variant->source, {"-arch=sm_90"}};
    return &variant->kernel;
}

/* hiprtc draws a unit id at random unless it is given one, and the bytes could not be compared. */
static const struct kernel *make_hip_saxpy(struct variant *variant)
{
    make_saxpy(variant);
    variant->kernel =
        (struct kernel){"saxpy.hip", variant->source, {"--offload-arch=gfx90a", "-cuid=bench"}};
    return &variant->kernel;
}

struct timings {
    int64_t direct;
    int64_t miss;
    int64_t hit;
};

/* The first rounds are not counted: it takes two kernels to earn a precompiled header. */
static struct timings time_new_kernels(const struct direct *compiler, maker *make, int rounds)
{
    struct buffer direct = {0}, misses = {0}, hits = {0}, expected = {0}, served = {0};
    for (int round = -2; round < rounds; round++) {
        struct variant variant;
        wj_request *request = request_for(make(&variant));
        int64_t miss = time_request(request, WJ_CACHE_MISS, &served);
        int64_t baseline = time_direct(compiler, &variant.kernel, &expected);
        require_same_code(&expected, &served);
        for (int i = 0; i < HITS_PER_ROUND && round >= 0; i++)
            sample_add(&hits, time_request(request, WJ_CACHE_HIT, NULL));
        if (round >= 0) {
            sample_add(&misses, miss);
            sample_add(&direct, baseline);
        }
        wj_request_free(request);
    }
    struct timings timings = {sample_quantile(&direct, 0.5), sample_quantile(&misses, 0.5),
                              sample_quantile(&hits, 0.5)};
    struct buffer *all[] = {&direct, &misses, &hits, &expected, &served};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        buffer_free(all[i]);
    return timings;
}

/* From before the first fork until the last rank has its kernel. */
static int64_t time_ranks(const wj_request *request)
{
    int64_t start = clock_now();
    for (int rank = 0; rank < RANKS; rank++)
        if (fork() == 0)
            _exit(wj_result_status(wj_compile(request, WJ_FOREVER)) != WJ_OK);
    for (int rank = 0, status; rank < RANKS; rank++)
        if (wait(&status) < 0 || status != 0)
            die("a rank failed");
    return clock_now() - start;
}

static void bench_restarts(const struct direct *nvrtc)
{
    struct buffer direct = {0}, cold = {0}, restarted = {0}, expected = {0}, served = {0};
    for (int round = 0; round < SLOW_ROUNDS; round++) {
        struct variant variant;
        wj_request *request = request_for(make_cub(&variant));
        sample_add(&direct, time_direct(nvrtc, &variant.kernel, &expected));
        harness_command("stop");
        sample_add(&cold, time_ranks(request));
        harness_command("stop");
        sample_add(&restarted, time_request(request, WJ_CACHE_HIT, &served));
        require_same_code(&expected, &served);
        wj_request_free(request);
    }
    int64_t compile = sample_quantile(&direct, 0.5);
    row_within("64 ranks, one cold CUB kernel, no daemon yet", sample_quantile(&cold, 0.5),
               "one direct compile", compile);
    row_faster("First hit after a restart, CUB", sample_quantile(&restarted, 0.5), "compiling it",
               compile);
    struct buffer *all[] = {&direct, &cold, &restarted, &expected, &served};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        buffer_free(all[i]);
}

static int64_t time_start(char *preload)
{
    pid_t pid;
    int status = -1;
    int64_t start = clock_now();
    if (posix_spawn(&pid, "/bin/true", NULL, NULL, (char *[]){"true", NULL},
                    (char *[]){preload, NULL}) ||
        waitpid(pid, &status, 0) < 0 || status != 0)
        die("cannot run /bin/true");
    return clock_now() - start;
}

static void bench_shim_start(void)
{
    struct buffer with = {0}, without = {0};
    for (int round = 0; round < HITS_PER_ROUND; round++) {
        sample_add(&with, time_start("LD_PRELOAD=" WARMJIT_SHIM));
        sample_add(&without, time_start(NULL));
    }
    row_within("A program that compiles nothing, with the shim", sample_quantile(&with, 0.5),
               "without it", sample_quantile(&without, 0.5));
    buffer_free(&with);
    buffer_free(&without);
}

int main(void)
{
    harness_open();
    const struct direct *nvrtc = direct_open_nvrtc();

    struct timings cub = time_new_kernels(nvrtc, make_cub, SLOW_ROUNDS);
    row_faster("Hit, CUB", cub.hit, "compiling it", cub.direct);
    row_faster("New kernel on the same CUB headers", cub.miss, "direct, in a warm process",
               cub.direct);

    struct timings saxpy = time_new_kernels(nvrtc, make_saxpy, QUICK_ROUNDS);
    row_faster("Hit, saxpy", saxpy.hit, "compiling it", saxpy.direct);
    row_within("New kernel with no headers", saxpy.miss, "direct, in a warm process", saxpy.direct);

    const struct direct *hiprtc = direct_open_hiprtc();
    if (hiprtc) {
        struct timings hip = time_new_kernels(hiprtc, make_hip_saxpy, QUICK_ROUNDS);
        row_faster("New HIP saxpy", hip.miss, "direct, in a warm process", hip.direct);
    } else {
        puts("New HIP saxpy: skipped, since there is no ROCm");
    }

    bench_restarts(nvrtc);
    bench_shim_start();
    return EXIT_SUCCESS;
}
