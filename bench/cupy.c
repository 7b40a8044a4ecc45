/* The real CuPy, driven with no GPU by the program that the tests use. */
#include <stdlib.h>

#include "bench/groups.h"
#include "bench/kernels.h"
#include "common/files.h"

#define PYTHON (getenv("PYTHON") ? getenv("PYTHON") : "python3")
#define PLAIN WORDS(PYTHON, harness_source("tests/e2e/programs/cupy_kernels.py"), "user")
#define SERVED                                         \
    WORDS(harness_built("bin/warmjit"), "run", PYTHON, \
          harness_source("tests/e2e/programs/cupy_kernels.py"), "user")
/* As under `warmjit run`. CuPy then gives its programs no name, which shows in CUB's code. */
#define NO_OWN_CACHE "CUPY_CACHE_IN_MEMORY=1"

static bool cupy_runs(void)
{
    setenv("CUDA_PATH", text("%s", getenv("CUDA_HOME")), 1);
    directory_create("user");
    harness_write("user/tuning.h", "#define TUNING 1\n");
    return try_running(WORDS(PYTHON, "-c", "import cupy_backends"), NULL, NULL) >= 0;
}

const char *record_cupy(void)
{
    if (!cupy_runs())
        return NULL;
    harness_use_new_cache();
    time_running(SERVED, "WARMJIT_RECORD=cupy", NULL);
    WARMJIT("stop");
    return "cupy";
}

static void first_run(struct buffer *expected)
{
    struct buffer cubins = {0}, ours = {0}, theirs = {0};
    for (int round = 0; round < SLOW_ROUNDS; round++) {
        cubins.size = expected->size = 0;
        claim_idle_memory();
        sample_add(&theirs, time_running(PLAIN, NO_OWN_CACHE, expected));
        harness_use_new_cache();
        claim_idle_memory();
        sample_add(&ours, time_running(SERVED, NULL, &cubins));
        WARMJIT("stop");
        require_same_code(expected, &cubins);
    }
    row_faster("The CuPy set from an empty cache, daemon start included", sample_median(&ours),
               "CuPy alone, with its cache empty", sample_median(&theirs), 1.3);
    buffer_free(&cubins);
}

static void later_run(const struct buffer *expected)
{
    const char *own_cache = "KEEP_CUPY_CACHE_IN=cupy-cache";
    struct buffer cubins = {0}, ours = {0}, theirs = {0};
    time_running(PLAIN, own_cache, NULL);
    time_running(SERVED, NULL, NULL);
    for (int round = 0; round < QUICK_ROUNDS; round++) {
        cubins.size = 0;
        sample_add(&ours, time_running(SERVED, NULL, &cubins));
        sample_add(&theirs, time_running(PLAIN, own_cache, NULL));
        require_same_code(expected, &cubins);
    }
    row_within("The CuPy set in a new process, with CuPy's cache empty", sample_median(&ours),
               "CuPy alone, with its cache warm", sample_median(&theirs), 1.1);
    buffer_free(&cubins);
}

void bench_cupy(void)
{
    struct buffer expected = {0};
    if (!cupy_runs()) {
        row_skipped("The CuPy set", "CuPy does not run here");
        return;
    }
    setenv("HEAVY_KERNELS", "1", 1);
    first_run(&expected);
    later_run(&expected);
    buffer_free(&expected);
}
