#include "bench/series.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/direct.h"
#include "bench/raw.h"
#include "server/base/digest.h"

/* ---- Inside the process that compiles a series. ---- */

static struct kernel make_cub_with_warning(void)
{
    struct kernel kernel = make_cub();
    kernel.source = text("%s__global__ void idle() { int unused; }\n", kernel.source);
    return kernel;
}

static struct kernel make_cub_for_sweep(void)
{
    struct kernel kernel = make_cub();
    kernel.source = "#include <cub/block/block_reduce.cuh>\n"
                    "extern \"C\" __global__ void sum(const float *in, float *out) {\n"
                    "    using Reduce = cub::BlockReduce<float, BLOCK_SIZE>;\n"
                    "    __shared__ Reduce::TempStorage storage;\n"
                    "    float total = Reduce(storage).Sum(in[threadIdx.x]);\n"
                    "    if (threadIdx.x == 0) *out = total;\n"
                    "}\n";
    kernel.options[3] = text("-DBLOCK_SIZE=%u", 16 * next_serial());
    return kernel;
}

static struct kernel make_saxpy_for_sm_80(void)
{
    struct kernel kernel = make_saxpy();
    kernel.options[0] = "-arch=sm_80";
    return kernel;
}

/* Makes a new kernel from the source and options that CuPy sent, by changing the expression. */
static struct kernel make_elementwise(const char *recording)
{
    static const char expression[] = "(x - y) * (x - y)";
    static const struct request *request;
    if (!request)
        request = &raw_find(recording, expression)->request;
    struct buffer source = {0};
    unsigned serial = next_serial();
    buffer_append_replacing(&source, request->source, expression,
                            span_of(text("%s + %u", expression, serial)));
    struct kernel kernel = {
        text("%040x.cubin.cu", serial), text("%s", buffer_span(&source).data), {0}};
    for (size_t i = 0; i < request->options.count && i < OPTION_LIMIT / 2; i++)
        kernel.options[i] = text("%.*s", SPAN_ARG(request->options.items[i]));
    buffer_free(&source);
    return kernel;
}

static struct kernel make(const char *kind)
{
    static const struct {
        const char *name;
        kernel_maker *make;
    } makers[] = {
        {"cub", make_cub},
        {"warning", make_cub_with_warning},
        {"sweep", make_cub_for_sweep},
        {"saxpy", make_saxpy_for_sm_80},
        {"hip", make_hip_saxpy},
        {"stencil", make_stencil},
    };
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (strcmp(kind, makers[i].name) == 0)
            return makers[i].make();
    return make_elementwise(kind);
}

/* What an older compiler needs in order to take the installed toolkit's headers. */
static const char *const for_old_release[] = {
    "-D__NV_SILENCE_DEPRECATION_BEGIN=", "-D__NV_SILENCE_DEPRECATION_END=",
    "-DCCCL_DISABLE_NVFP8_SUPPORT", "-DCCCL_IGNORE_DEPRECATED_CUDA_BELOW_12"};

int run_series(char **arguments)
{
    const char *kind = arguments[0];
    const struct direct *compiler;
    if (strcmp(kind, "hip") == 0)
        compiler = direct_load_hiprtc();
    else
        compiler = direct_load_nvrtc(arguments[3]);
    struct buffer code = {0};
    for (long count = strtol(arguments[1], NULL, 10); count > 0; count--) {
        struct kernel kernel = make(kind);
        const char **end = kernel.options;
        while (*end)
            end++;
        if (!span_is(span_of(getenv("CUDA_HOME")), arguments[3]))
            end = mempcpy(end, for_old_release, sizeof for_old_release);
        *end = arguments[4];
        usleep(1000 * (unsigned)strtoul(arguments[2], NULL, 10));
        int64_t time = time_direct(compiler, &kernel, &code);
        struct digest digest = digest_of(buffer_span(&code));
        printf("%" PRId64 " %s\n", time, digest_hex(&digest).text);
    }
    buffer_free(&code);
    return EXIT_SUCCESS;
}

/* ---- Starting that process, and reading its times. ---- */

struct rounds {
    struct samples first, second, later, from_second;
    struct buffer digests; /* of the last round */
};

static void run_round(struct series series, bool is_served, struct rounds *samples)
{
    struct buffer said = {0};
    if (series.count > 1)
        claim_idle_memory();
    if (!series.home)
        series.home = getenv("CUDA_HOME");
    const char *preload = NULL;
    if (is_served)
        preload = text("LD_PRELOAD=%s", harness_built("lib/libwarmjit-shim.so"));
    time_running(WORDS(harness_built("bench/bench"), "--series", series.kind,
                       text("%d", series.count), text("%d", series.pause), series.home,
                       series.option),
                 preload, &said);
    int64_t total = 0;
    struct span rest = buffer_span(&said);
    samples->digests.size = 0;
    for (int i = 0; i < series.count; i++) {
        struct span digest = span_cut(&rest, '\n');
        int64_t time = strtoll(span_cut(&digest, ' ').data, NULL, 10);
        if (i == 0)
            sample_add(&samples->first, time);
        else if (i == 1)
            sample_add(&samples->second, time);
        else
            sample_add(&samples->later, time);
        buffer_append(&samples->digests, digest.data, digest.size);
        if (i > 0)
            total += time;
    }
    if (series.count > 1)
        sample_add(&samples->from_second, total / (series.count - 1));
    buffer_free(&said);
}

static int64_t median_if_any(struct samples *samples)
{
    if (!samples->count)
        return 0;
    return sample_median(samples);
}

static struct series_times take_medians(struct rounds *samples)
{
    buffer_free(&samples->digests);
    return (struct series_times){median_if_any(&samples->first), median_if_any(&samples->second),
                                 median_if_any(&samples->later),
                                 median_if_any(&samples->from_second)};
}

struct series_pair time_series(struct series series, int rounds)
{
    struct rounds served = {0}, direct = {0};
    while (rounds--) {
        harness_use_new_cache();
        run_round(series, true, &served);
        WARMJIT("stop");
        run_round(series, false, &direct);
        require_same_code(&direct.digests, &served.digests);
    }
    return (struct series_pair){take_medians(&served), take_medians(&direct)};
}

struct series_times time_series_directly(struct series series, int rounds)
{
    struct rounds direct = {0};
    while (rounds--)
        run_round(series, false, &direct);
    return take_medians(&direct);
}

int64_t time_first_of_series(struct series series)
{
    struct rounds served = {0};
    run_round(series, true, &served);
    return take_medians(&served).first;
}
