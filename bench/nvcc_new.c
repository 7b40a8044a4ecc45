/* The group `nvcc-new`: new kernels through nvcc, on the toolkit's own headers. */
#include "bench/groups.h"
#include "bench/kernels.h"
#include "bench/nvcc_workload.h"

enum { HEAVY_ROUNDS = 5, LIGHT_ROUNDS = 9, FIRST_HEAVY_ROUNDS = 3 };

#define CUBIN_FILES \
    .options = "-cubin\n-arch=sm_90", .source_name = "kernel.cu", .output_name = "kernel.cubin"

static const char *saxpy_source(const struct workload *workload, int number)
{
    (void)workload;
    (void)number;
    return make_saxpy().source;
}

static const char *cub_source(const struct workload *workload, int number)
{
    (void)workload;
    (void)number;
    return make_cub().source;
}

static const struct workload workloads[] = {
    {"cub", "New kernel through nvcc: CUB, `-cubin`", cub_source, CUBIN_FILES,
     .rounds = HEAVY_ROUNDS, .goal = 3.5},
    {"none", "New kernel through nvcc: no includes, `-cubin`", saxpy_source, CUBIN_FILES,
     .rounds = LIGHT_ROUNDS, .goal = 2},
    {"cub-c", "New kernel through nvcc: a CUB header, `-c`", cub_source,
     .options = "-c\n-arch=sm_90", .source_name = "kernel.cu", .output_name = "kernel.o",
     .rounds = HEAVY_ROUNDS, .goal = 2.2},
    {"first-none", "First compile through nvcc: no includes, `-cubin`", saxpy_source, CUBIN_FILES,
     .is_first_compile = true, .rounds = LIGHT_ROUNDS, .goal = 0.87},
    {"first-cub", "First compile through nvcc: CUB, `-cubin`", cub_source, CUBIN_FILES,
     .is_first_compile = true, .rounds = FIRST_HEAVY_ROUNDS, .goal = 0.87},
};

void bench_nvcc_new(void)
{
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        workload_measure(&workloads[i]);
}
