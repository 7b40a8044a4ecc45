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

enum side { SERVED, HIT, DIRECT, RIVAL };

static void run_own_process(struct series series, enum side side, struct buffer *said)
{
    const char *preload = NULL;
    const char *option = NULL;
    if (side == SERVED || side == HIT)
        preload = text("LD_PRELOAD=%s", harness_built("lib/libwarmjit-shim.so"));
    if (side == RIVAL)
        option = series.rival_option;
    time_running(WORDS(harness_built("bench/bench"), "--series", series.kind,
                       text("%d", series.count), text("%d", series.pause), series.home, option),
                 preload, said);
}

static void run_python(struct series series, enum side side, struct buffer *said)
{
    enum { LAUNCHER_WORDS = 2 };
    const char *const *command =
        WORDS(harness_built("bin/warmjit"), "run", series.python,
              harness_source("bench/first_compile.py"), series.framework, series.source);
    if (side == DIRECT)
        command += LAUNCHER_WORDS;
    time_running(command, text("LD_LIBRARY_PATH=%s/lib64", series.home), said);
}

static void run_round(struct series series, enum side side, struct rounds *samples)
{
    struct buffer said = {0};
    if (side == HIT)
        series.count = 1;
    else
        claim_idle_memory();
    if (!series.home)
        series.home = getenv("CUDA_HOME");
    if (series.python)
        run_python(series, side, &said);
    else
        run_own_process(series, side, &said);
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

static void run_hits(struct series series, struct rounds *samples)
{
    if (!series.hits)
        return;
    /* The daemon's work after a first compile, such as its self-test, is no part of a hit. */
    while (harness_number(WORDS("status"), "testing"))
        usleep(10000);
    uint64_t before = harness_number(WORDS("stats"), "compiles");
    for (int i = 0; i < series.hits; i++)
        run_round(series, HIT, samples);
    if (harness_number(WORDS("stats"), "compiles") != before)
        die("a kernel that should have been a hit was compiled");
}

struct series_pair time_series(struct series series, int rounds)
{
    struct rounds served = {0}, hits = {0}, direct = {0}, rival = {0};
    while (rounds--) {
        harness_use_new_cache();
        run_round(series, SERVED, &served);
        run_hits(series, &hits);
        WARMJIT("stop");
        run_round(series, DIRECT, &direct);
        require_same_code(&direct.digests, &served.digests);
        if (series.rival_option)
            run_round(series, RIVAL, &rival);
    }
    return (struct series_pair){take_medians(&served), take_medians(&direct), take_medians(&rival),
                                take_medians(&hits).first};
}
