/* The group `misses`: compiles and links that no snapshot can speed up. */
#include <stdio.h>
#include <stdlib.h>

#include "bench/direct.h"
#include "bench/groups.h"
#include "bench/nvcc_workload.h"
#include "bench/page.h"

#define WARM_PROCESS "Direct, in a warm process"

int run_ranks(char **arguments)
{
    wj_request *request = wj_request_new(arguments[1], arguments[2]);
    for (char **option = arguments + 3; *option; option++)
        wj_request_add_option(request, *option);
    printf("%lld\n", (long long)time_ranks(request, (int)strtol(arguments[0], NULL, 10)));
    wj_request_free(request);
    return EXIT_SUCCESS;
}

/* Times `count` ranks that are forked from a new, small process. Forks of the benchmark itself
 * would each carry the page tables of a compiler's heap. */
static int64_t time_small_ranks(const struct kernel *kernel, int count)
{
    const char *command[5 + OPTION_LIMIT] = {harness_built("bench/bench"), "--ranks",
                                             text("%d", count), kernel->name, kernel->source};
    claim_idle_memory();
    memcpy(command + 5, kernel->options, sizeof kernel->options);
    return time_reported(command, NULL);
}

/* Each round defines another macro whose name starts with an underscore, which keeps the round from
 * using a snapshot. Odd rounds start with a running daemon, and even rounds without. */
static void cold_kernels(const struct direct *nvrtc)
{
    struct samples direct = {0}, running = {0}, absent = {0}, restarted = {0};
    struct buffer expected = {0}, served = {0};
    for (int round = 0; round < 2 * SLOW_ROUNDS; round++) {
        struct kernel kernel = make_cub();
        kernel.options[3] = text("-D_ROUND=%d", round);
        wj_request *request = request_for(&kernel);
        sample_add(&direct, time_direct(nvrtc, &kernel, &expected));
        if (round % 2 == 0) {
            WARMJIT("stop");
            sample_add(&absent, time_small_ranks(&kernel, RANKS));
        } else {
            sample_add(&running, time_small_ranks(&kernel, RANKS));
            WARMJIT("stop");
            sample_add(&restarted, time_request(request, WJ_CACHE_HIT, &served));
            require_same_code(&expected, &served);
        }
        wj_request_free(request);
    }
    int64_t compile = sample_median(&direct);
    page_set(PAGE_HIT_AFTER_RESTART,
             row_faster("First hit after a restart, CUB, start-up included",
                        sample_median(&restarted), "Compiling it", compile, 30));
    page_set(PAGE_RANKS, row_within("64 ranks, one cold CUB kernel", sample_median(&running),
                                    "One direct compile", compile, 1.3));
    row_within("The same, with no daemon running yet", sample_median(&absent), "One direct compile",
               compile, 1.3);
    buffer_free(&expected);
    buffer_free(&served);
}

static void most_ranks(const struct direct *nvrtc)
{
    struct samples direct = {0}, together = {0};
    struct buffer code = {0};
    for (int round = 0; round < SLOW_ROUNDS; round++) {
        struct kernel kernel = make_cub();
        kernel.options[3] = text("-D_CROWD=%d", round);
        sample_add(&direct, time_direct(nvrtc, &kernel, &code));
        sample_add(&together, time_small_ranks(&kernel, MOST_RANKS));
    }
    row_within("1,024 ranks, one cold CUB kernel", sample_median(&together), "One direct compile",
               sample_median(&direct), 1.2);
    buffer_free(&code);
}

static void lto_links(void)
{
    struct samples direct = {0}, misses = {0}, hits = {0};
    struct buffer expected = {0}, served = {0};
    time_running(WORDS(nvcc_path(), "-dc", "-gencode", "arch=compute_90,code=lto_90",
                       harness_source("examples/physics.cu"), "-o", "physics.o"),
                 NULL, NULL);
    for (int round = 0; round < QUICK_ROUNDS; round++) {
        struct kernel kernel = {
            "entry.cu",
            text("extern \"C\" __device__ float conductivity(float);\n"
                 "extern \"C\" __global__ void apply(float *x) { *x = conductivity(*x) * %u; }\n",
                 next_serial()),
            {"-arch=sm_90", "-dlto"}};
        sample_add(&direct, time_direct_link(&kernel, "physics.o", &expected));
        wj_request *unit = wj_request_new(kernel.name, kernel.source);
        wj_request *link = wj_request_new_link();
        wj_request_set_arch(link, "sm_90");
        wj_request_set_lto(link, true);
        wj_request_add_unit(link, unit);
        wj_request_add_input_file(link, "physics.o");
        sample_add(&misses, time_request(link, WJ_CACHE_MISS, &served));
        require_same_code(&expected, &served);
        for (int i = 0; i < QUICK_ROUNDS; i++)
            sample_add(&hits, time_request(link, WJ_CACHE_HIT, NULL));
        wj_request_free(unit);
        wj_request_free(link);
    }
    int64_t baseline = sample_median(&direct);
    row_within("New LTO link of a JIT kernel with an object file", sample_median(&misses),
               WARM_PROCESS, baseline, 0);
    row_faster("Hit on that link", sample_median(&hits), WARM_PROCESS, baseline, 0);
    buffer_free(&expected);
    buffer_free(&served);
}

void bench_misses(void)
{
    const struct direct *nvrtc = direct_open_nvrtc();
    lto_links();
    cold_kernels(nvrtc);
    most_ranks(nvrtc);
}

void bench_misses_for_page(void)
{
    cold_kernels(direct_open_nvrtc());
}
