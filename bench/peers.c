/* The group `peers`: hits in whole programs, compared with a compile, with ccache and with the CUDA
 * driver's own cache. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/direct.h"
#include "bench/groups.h"

int repeat_directly(const char *source, int count)
{
    const struct direct *nvrtc = direct_open_nvrtc();
    struct kernel kernel = make_cub();
    struct samples times = {0};
    struct buffer code = {0};
    kernel.source = source;
    while (count--)
        sample_add(&times, time_direct(nvrtc, &kernel, &code));
    printf("%lld\n", (long long)sample_median(&times));
    buffer_free(&code);
    return EXIT_SUCCESS;
}

static int64_t time_repeats(const struct kernel *kernel, const char *count, const char *variable)
{
    return time_reported(WORDS(harness_built("bench/bench"), "--repeat", kernel->source, count),
                         variable);
}

static void through_shim(const struct kernel *kernel)
{
    const char *preload = text("LD_PRELOAD=%s", harness_built("lib/libwarmjit-shim.so"));
    bool has_driver = dlopen("libcuda.so.1", RTLD_LAZY);
    struct samples hits = {0}, compiles = {0}, drivers = {0};
    struct buffer code = {0};
    setenv("CUDA_CACHE_PATH", "driver-cache", 1);
    for (int round = 0; round < SLOW_ROUNDS; round++) {
        sample_add(&hits, time_repeats(kernel, "1001", preload));
        /* The baseline compiles a new kernel, which cannot be in any cache of the compiler's. */
        struct kernel fresh = make_cub();
        sample_add(&compiles, time_direct(direct_open_nvrtc(), &fresh, &code));
        /* The first round fills the driver's cache, which spares the back end but no parsing. */
        if (has_driver)
            sample_add(&drivers, time_repeats(kernel, round ? "1" : "3", "CUDA_CACHE_DISABLE=0"));
    }
    int64_t hit = sample_median(&hits);
    row_faster("Hit through the shim, CUB", hit, "Compiling it", sample_median(&compiles), 5000);
    if (has_driver)
        row_faster("The same hit", hit, "NVRTC with the driver's cache warm",
                   sample_median(&drivers), 0);
    else
        row_skipped("The same hit, against the driver's cache", "there is no GPU");
    buffer_free(&code);
}

static void through_command(const struct kernel *kernel)
{
    const char *work = "`warmjit compile` hit, whole process, CUB";
    const char *const *ours =
        WORDS(harness_built("bin/warmjit"), "compile", "sum.cu", "--arch", "sm_90", "-o",
              "sum.cubin", kernel->options[1], kernel->options[2]);
    const char *const *theirs = WORDS("ccache", text("%s/bin/nvcc", getenv("CUDA_HOME")),
                                      "-arch=sm_90", "-c", "sum.cu", "-o", "sum.o");
    setenv("CCACHE_DIR", text("%s/ccache", getenv("PWD")), 1);
    /* Without this ccache takes its slow path for a file that has just been written. */
    setenv("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime", 1);
    harness_write("sum.cu", kernel->source);
    if (try_running(theirs, NULL, NULL) < 0) {
        row_skipped(work, "there is no ccache");
        return;
    }
    time_running(ours, NULL, NULL);
    struct samples hits = {0}, peers = {0};
    struct buffer statistics = {0};
    for (int round = 0; round < 5 * QUICK_ROUNDS; round++) {
        sample_add(&hits, time_running(ours, NULL, NULL));
        sample_add(&peers, time_running(theirs, NULL, NULL));
    }
    time_running(WORDS("ccache", "--print-stats"), NULL, &statistics);
    if (!span_contains(buffer_span(&statistics), text("direct_cache_hit\t%d\n", 5 * QUICK_ROUNDS)))
        die("ccache did not hit in its direct mode");
    buffer_free(&statistics);
    row_faster(work, sample_median(&hits), "A ccache hit for nvcc", sample_median(&peers), 10);
}

void bench_peers(void)
{
    struct kernel kernel = make_cub();
    wj_request_free(cached_request(&kernel));
    through_shim(&kernel);
    through_command(&kernel);
}
