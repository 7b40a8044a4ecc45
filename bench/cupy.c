/* The group `cupy`: whole runs of a CuPy program. The program is the tests' own, which makes the
 * real CuPy compile its kernels without a GPU. */
#include <stdlib.h>

#include "bench/groups.h"
#include "bench/kernels.h"
#include "bench/page.h"
#include "common/files.h"

const char *python(void)
{
    const char *named = getenv("PYTHON");
    if (named)
        return named;
    return "python3";
}

#define PLAIN WORDS(python(), harness_source("tests/e2e/programs/cupy_kernels.py"), "user")
#define SERVED                                           \
    WORDS(harness_built("bin/warmjit"), "run", python(), \
          harness_source("tests/e2e/programs/cupy_kernels.py"), "user")
/* Turns CuPy's disk cache off for the baseline, as `warmjit run` does. CuPy then gives its programs
 * no name. The name affects CUB's code, so the cubins could not be compared otherwise. */
#define NO_OWN_CACHE "CUPY_CACHE_IN_MEMORY=1"

bool cupy_runs(void)
{
    setenv("CUDA_PATH", text("%s", getenv("CUDA_HOME")), 1);
    directory_create("user");
    harness_write("user/tuning.h", "#define TUNING 1\n");
    return try_running(WORDS(python(), "-c", "import cupy_backends"), NULL, NULL) >= 0;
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
    struct samples ours = {0}, theirs = {0};
    struct buffer cubins = {0};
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
    page_set(PAGE_CUPY_FIRST_RUN,
             row_faster("The CuPy set from an empty cache, daemon start included",
                        sample_median(&ours), "CuPy alone, with its cache empty",
                        sample_median(&theirs), 1.3));
    buffer_free(&cubins);
}

static void later_run(const struct buffer *expected)
{
    const char *own_cache = "KEEP_CUPY_CACHE_IN=cupy-cache";
    struct samples ours = {0}, theirs = {0};
    struct buffer cubins = {0};
    time_running(PLAIN, own_cache, NULL);
    time_running(SERVED, NULL, NULL);
    for (int round = 0; round < QUICK_ROUNDS; round++) {
        cubins.size = 0;
        sample_add(&ours, time_running(SERVED, NULL, &cubins));
        sample_add(&theirs, time_running(PLAIN, own_cache, NULL));
        require_same_code(expected, &cubins);
    }
    page_set(PAGE_CUPY_LATER_RUN,
             row_within("The CuPy set in a new process, with CuPy's cache empty",
                        sample_median(&ours), "CuPy alone, with its cache warm",
                        sample_median(&theirs), 1.1));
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
