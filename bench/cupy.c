/* The real CuPy, driven with no GPU by the program that the tests use. */
#include <stdlib.h>

#include "bench/groups.h"
#include "bench/misses.h"
#include "bench/raw.h"
#include "common/files.h"

#define EXPRESSION "(x - y) * (x - y)"

static const struct request *elementwise;

/* CuPy's own source and options, with another expression. */
static struct kernel make_elementwise(void)
{
    struct buffer source = {0};
    buffer_append_replacing(&source, elementwise->source, EXPRESSION,
                            span_of(text(EXPRESSION " + %u", next_serial())));
    struct kernel kernel = {"elementwise.cu", text("%s", buffer_span(&source).data), {0}};
    for (size_t i = 0; i < elementwise->options.count && i + 1 < OPTION_LIMIT; i++)
        kernel.options[i] = text("%.*s", SPAN_ARG(elementwise->options.items[i]));
    buffer_free(&source);
    return kernel;
}

void bench_cupy(void)
{
    const char *python = getenv("PYTHON") ? getenv("PYTHON") : "python3";
    const char *program = harness_source("tests/e2e/programs/cupy_kernels.py");
    const char *const *plain = WORDS(python, program, "user");
    const char *const *served = WORDS(harness_built("bin/warmjit"), "run", python, program, "user");
    const char *own_cache = "KEEP_CUPY_CACHE_IN=cupy-cache";
    setenv("CUDA_PATH", text("%s", getenv("CUDA_HOME")), 1);
    directory_create("user");
    harness_write("user/tuning.h", "#define TUNING 1\n");
    struct buffer expected = {0}, cubins = {0}, ours = {0}, theirs = {0};
    /* As under `warmjit run`. CuPy then gives its programs no name, which shows in CUB's code. */
    if (try_running(plain, "CUPY_CACHE_IN_MEMORY=1", &expected) < 0) {
        row_skipped("The CuPy set", "CuPy does not run here");
        return;
    }
    time_running(plain, own_cache, NULL);
    time_running(served, "WARMJIT_RECORD=cupy", NULL);
    for (int round = 0; round < QUICK_ROUNDS; round++) {
        cubins.size = 0;
        sample_add(&ours, time_running(served, NULL, &cubins));
        sample_add(&theirs, time_running(plain, own_cache, NULL));
        require_same_code(&expected, &cubins);
    }
    row_within("The CuPy set in a new process, with CuPy's cache empty", sample_median(&ours),
               "CuPy alone, with its cache warm", sample_median(&theirs), 1.1);
    buffer_free(&expected);
    buffer_free(&cubins);

    elementwise = &raw_find("cupy", EXPRESSION)->request;
    struct pair times = time_new_kernels(direct_open_nvrtc(), make_elementwise, QUICK_ROUNDS);
    row_faster("New kernel on known headers, CuPy elementwise", times.served,
               "Direct, in a warm process", times.direct, 2);
}
