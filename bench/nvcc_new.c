/* The group `nvcc-new`: new kernels through nvcc and hipcc, on the toolkits' own headers. */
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

#define HIP_HEADERS "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n"
#define HIP_FILES(mode)                                                                     \
    .is_hip = true, .options = mode "\n--offload-arch=gfx90a", .source_name = "kernel.hip", \
    .output_name = "kernel.out", .placement = IN_BUILD_DIRECTORY, .rounds = HEAVY_ROUNDS,   \
    .goal = 4

static const char *hip_saxpy_source(const struct workload *workload, int number)
{
    return text(HIP_HEADERS "%s", saxpy_source(workload, number));
}

/* Most of this kernel's time goes into optimising the unrolled loops. */
static const char *hip_gemm_source(const struct workload *workload, int number)
{
    (void)workload;
    return text(
        HIP_HEADERS
        "template <class T, int tile, int depth> __global__ __launch_bounds__(256)\n"
        "void gemm(const T *a, const T *b, float *c, int n) {\n"
        "    __shared__ T as[depth][16 * tile], bs[depth][16 * tile];\n"
        "    float sums[tile][tile] = {};\n"
        "    int x = threadIdx.x * tile, y = threadIdx.y * tile;\n"
        "    for (int start = 0; start < n; start += depth) {\n"
        "        for (int i = 0; i < tile; i++) {\n"
        "            as[threadIdx.y %% depth][x + i] = a[(start + threadIdx.y) * n + x + i];\n"
        "            bs[threadIdx.x %% depth][y + i] = b[(start + threadIdx.x) * n + y + i];\n"
        "        }\n"
        "        __syncthreads();\n"
        "#pragma unroll\n"
        "        for (int k = 0; k < depth; k++)\n"
        "            for (int i = 0; i < tile; i++)\n"
        "                for (int j = 0; j < tile; j++)\n"
        "                    sums[i][j] += float(as[k][x + i]) * float(bs[k][y + j]);\n"
        "        __syncthreads();\n"
        "    }\n"
        "    for (int i = 0; i < tile; i++)\n"
        "        for (int j = 0; j < tile; j++)\n"
        "            c[(x + i) * n + y + j] = sums[i][j] * %d;\n"
        "}\n"
        "template __global__ void gemm<__half, 8, 8>(const __half *, const __half *, float *, "
        "int);\n",
        number + 2);
}

static void measure_hipcc(void)
{
    static const struct workload rows[] = {
        {"hip-c", "New kernel through hipcc: saxpy, `-c`", hip_saxpy_source, HIP_FILES("-c")},
        {"hip-genco", "New kernel through hipcc: saxpy, `--genco`", hip_saxpy_source,
         HIP_FILES("--genco")},
        {"hip-gemm-c", "New kernel through hipcc: an unrolled GEMM, `-c`", hip_gemm_source,
         HIP_FILES("-c")},
        {"hip-gemm-genco", "New kernel through hipcc: an unrolled GEMM, `--genco`", hip_gemm_source,
         HIP_FILES("--genco")},
    };
    struct buffer version = {0};
    if (try_running(WORDS("hipcc", "--offload-arch=gfx90a", "--version"), NULL, &version) < 0)
        row_skipped("New kernel through hipcc", "hipcc is missing");
    else
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            workload_measure(&rows[i]);
    buffer_free(&version);
}

void bench_nvcc_new(void)
{
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        workload_measure(&workloads[i]);
    measure_hipcc();
}
