#include "bench/kernels.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

unsigned next_serial(void)
{
    static unsigned serial;
    return ++serial;
}

struct kernel make_cub(void)
{
    const char *include = text("-I%s/include", getenv("CUDA_HOME"));
    return (struct kernel){"sum.cu",
                           text("#include <cub/block/block_reduce.cuh>\n"
                                "extern \"C\" __global__ void sum(const float *in, float *out) {\n"
                                "    using Reduce = cub::BlockReduce<float, 128>;\n"
                                "    __shared__ Reduce::TempStorage storage;\n"
                                "    float total = Reduce(storage).Sum(in[threadIdx.x]);\n"
                                "    if (threadIdx.x == 0) *out = total + %u;\n"
                                "}\n",
                                next_serial()),
                           {"-arch=sm_90", include, text("%s/cccl", include)}};
}

struct kernel make_saxpy(void)
{
    return (struct kernel){
        "saxpy.cu",
        text("extern \"C\" __global__ void saxpy(float a, const float *x, float *y) {\n"
             "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
             "    y[i] += a * x[i] + %u;\n"
             "}\n",
             next_serial()),
        {"-arch=sm_90"}};
}

/* Without -cuid, hiprtc draws a unit id at random, and two outputs could not be compared. */
struct kernel make_hip_saxpy(void)
{
    return (struct kernel){
        "saxpy.hip", make_saxpy().source, {"--offload-arch=gfx90a", "-cuid=bench"}};
}

struct kernel make_stencil(void)
{
    return (struct kernel){
        "stencil.cu",
        text("extern \"C\" __global__ void smooth(const double *u, double *v, int n) {\n"
             "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
             "    double sum = %u;\n"
             "#pragma unroll\n"
             "    for (int k = 0; k < 27; k++)\n"
             "        sum += exp(u[i + k %% 3 + n * (k / 3 %% 3) + n * n * (k / 9)]) / (1 + k);\n"
             "    v[i] = sum;\n"
             "}\n",
             next_serial()),
        {"-arch=sm_90"}};
}

wj_request *request_for(const struct kernel *kernel)
{
    wj_request *request = wj_request_new(kernel->name, kernel->source);
    for (const char *const *option = kernel->options; *option; option++)
        wj_request_add_option(request, *option);
    return request;
}

wj_request *cached_request(const struct kernel *kernel)
{
    wj_request *request = request_for(kernel);
    wj_result_free(wj_compile(request, WJ_FOREVER));
    time_request(request, WJ_CACHE_HIT, NULL);
    return request;
}

int64_t time_request(const wj_request *request, wj_cache outcome, struct buffer *code)
{
    int64_t start = clock_now();
    wj_result *result = wj_compile(request, WJ_FOREVER);
    int64_t time = clock_now() - start;
    if (wj_result_status(result) != WJ_OK)
        die("%s%s", wj_result_log(result), wj_result_message(result));
    if (wj_result_cache(result) != outcome)
        die("expected outcome %d of the cache, and got %d", outcome, wj_result_cache(result));
    if (code) {
        size_t size;
        const void *bytes = wj_result_code(result, &size);
        code->size = 0;
        buffer_append(code, bytes, size);
    }
    wj_result_free(result);
    return time;
}

/* The life of a rank. The rank writes a byte to `done` when ready, starts when `go` is closed,
 * writes another byte when the kernel has come, and exits when `leave` is closed. The slow fork and
 * exit of a process with compilers loaded thus stay outside the measured time. */
static _Noreturn void be_rank(const wj_request *request, const int go[2], const int leave[2],
                              int done)
{

    close(go[1]);
    close(leave[1]);
    if (write(done, "", 1) != 1 || read(go[0], &(char){0}, 1) != 0)
        _exit(EXIT_FAILURE);
    wj_status status = wj_result_status(wj_compile(request, WJ_FOREVER));
    if (write(done, "", 1) != 1 || read(leave[0], &(char){0}, 1) != 0 || status != WJ_OK)
        _exit(EXIT_FAILURE);
    _exit(EXIT_SUCCESS);
}

static void await_bytes(int fd, int count)
{
    while (count--)
        if (read(fd, &(char){0}, 1) != 1)
            die("a rank has died");
}

int64_t time_ranks(const wj_request *request, int count)
{
    int go[2], leave[2], done[2];
    pid_t ranks[MOST_RANKS];
    if (pipe2(go, O_CLOEXEC) != 0 || pipe2(leave, O_CLOEXEC) != 0 || pipe2(done, O_CLOEXEC) != 0)
        die("cannot make a pipe");
    for (int rank = 0; rank < count; rank++)
        if ((ranks[rank] = fork()) == 0)
            be_rank(request, go, leave, done[1]);
    close(done[1]);
    await_bytes(done[0], count);
    int64_t start = clock_now();
    close(go[1]);
    await_bytes(done[0], count);
    int64_t time = clock_now() - start;
    close(leave[1]);
    for (int rank = 0; rank < count; rank++)
        await_success(ranks[rank]);
    close(go[0]);
    close(leave[0]);
    close(done[0]);
    return time;
}

void require_same_code(const struct buffer *direct, const struct buffer *served)
{
    if (!direct->size || !span_equal(buffer_span(direct), buffer_span(served)))
        die("warmjit's code differs from the compiler's");
}
