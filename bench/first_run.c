/* The group `first`: how long a program waits for each kernel in its first run, which goes through
 * the shim and starts from an empty cache. */
#include <stdlib.h>
#include <unistd.h>

#include "bench/direct.h"
#include "bench/groups.h"
#include "bench/page.h"
#include "bench/series.h"

#define DIRECT "Direct"

/* HEAVY and LIGHT are how many kernels a series has, of a slow kind and of a quick kind. PAUSE is
 * in milliseconds. */
enum { ROUNDS = 3, HEAVY = 8, LIGHT = 41, PAUSE = 100 };

static void on_cub(void)
{
    struct series cub = {"cub", .count = HEAVY, .rival_option = "--pch", .hits = QUICK_ROUNDS};
    struct series_pair times = time_series(cub, ROUNDS + 2);
    page_set(PAGE_CUB_FIRST, row_faster("The very first compile in a new cache, CUB",
                                        times.served.first, DIRECT, times.direct.first, 0.9));
    page_set(PAGE_CUB_SECOND, row_faster("The second kernel on those headers", times.served.second,
                                         DIRECT, times.direct.second, 5));
    page_set(PAGE_CUB_LATER,
             row_faster("Later ones", times.served.later, DIRECT, times.direct.later, 6.5));
    page_set(PAGE_CUB_LATER_BESIDE_PCH,
             row_faster("The same", times.served.later, "Direct, with NVRTC's own `--pch`",
                        times.rival.later, 1.25));
    page_set(PAGE_CUB_HIT, row_faster("The first hit in a new process, through the shim, CUB",
                                      times.hit, "Compiling it", times.direct.first, 3400));
}

static void on_variants_of_cub(void)
{
    struct series_pair times = time_series((struct series){"warning", .count = HEAVY}, ROUNDS);
    row_faster("Later CUB kernels that each draw a warning", times.served.later, DIRECT,
               times.direct.later, 6.5);
    times = time_series((struct series){"sweep", .count = HEAVY}, ROUNDS);
    row_faster("A `-D` sweep on CUB, from the second value", times.served.from_second, DIRECT,
               times.direct.from_second, 4.5);
}

static void with_no_headers(void)
{
    struct series saxpy = {"saxpy", .count = LIGHT};
    struct series_pair times = time_series(saxpy, ROUNDS + 2);
    page_set(PAGE_SAXPY_FIRST, row_faster("The very first compile in a new cache, saxpy",
                                          times.served.first, DIRECT, times.direct.first, 0));
    page_set(PAGE_NEW_SAXPY, row_faster("Kernels with no headers, back to back", times.served.later,
                                        DIRECT, times.direct.later, 1));
}

static void variants_with_no_headers(void)
{
    struct series_pair times =
        time_series((struct series){"saxpy", .count = LIGHT, .pause = PAUSE}, 1);
    row_faster("The same, after a pause", times.served.later, DIRECT, times.direct.later, 1.7);
    times = time_series((struct series){"stencil", .count = HEAVY}, ROUNDS);
    row_faster("Kernels that are all code generation", times.served.from_second, DIRECT,
               times.direct.from_second, 0.95);
}

static void on_old_release(const char *work, const char *release, const char *kind, double goal)
{
    const char *home = harness_source(text(".deps/cuda-%s/nvidia/cuda_nvrtc", release));
    if (access(home, F_OK) != 0) {
        row_skipped(work, "that release has not been fetched");
        return;
    }
    int count = LIGHT / 2;
    if (strcmp(kind, "cub") == 0)
        count = HEAVY;
    struct series_pair times = time_series((struct series){kind, count, .home = home}, ROUNDS);
    row_faster(work, times.served.later, DIRECT, times.direct.later, goal);
}

/* Returns the recording of CuPy that the kernels were made from, or NULL if there is no CuPy. */
static const char *on_cupys_headers(void)
{
    const char *recording = record_cupy();
    if (!recording) {
        row_skipped("New CuPy elementwise kernels", "CuPy does not run here");
        return NULL;
    }
    struct series_pair times =
        time_series((struct series){recording, .count = LIGHT / 2}, 3 * ROUNDS);
    page_set(PAGE_NEW_CUPY, row_faster("New CuPy elementwise kernels", times.served.later, DIRECT,
                                       times.direct.later, 3));
    return recording;
}

static void on_hip(void)
{
    if (!direct_load_hiprtc()) {
        row_skipped("New HIP kernels", "there is no ROCm");
        return;
    }
    struct series_pair times = time_series((struct series){"hip", .count = LIGHT / 2}, ROUNDS);
    page_set(PAGE_NEW_HIP,
             row_faster("New HIP kernels", times.served.later, DIRECT, times.direct.later, 10));
}

void bench_first_run(void)
{
    on_cub();
    on_variants_of_cub();
    on_old_release("New CUB kernels, with NVRTC 12.4", "12.4", "cub", 5);
    const char *recording = on_cupys_headers();
    if (recording) {
        on_old_release("The same, with NVRTC 12.4", "12.4", recording, 3);
        on_old_release("The same, with NVRTC 11.8", "11.8", recording, 3);
    }
    on_hip();
    with_no_headers();
    variants_with_no_headers();
}

void bench_first_run_for_page(void)
{
    on_cub();
    on_cupys_headers();
    on_hip();
    with_no_headers();
}
