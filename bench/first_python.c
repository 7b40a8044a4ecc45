/* The group `first-python`: the very first compile, and the first hit, of a real Python program.
 *
 * The two frameworks are the two extremes. PyTorch loads NVRTC while it is being imported, so the
 * daemon is ready in time. CuPy loads NVRTC only in its first compile, which waits for the rest. */
#include <unistd.h>

#include "bench/groups.h"
#include "bench/series.h"

#define ALONE "Without warmjit"

enum { ROUNDS = 5, HITS = 2 };

static void measure(const char *title, const char *interpreter, const char *framework)
{
    struct series series = {.count = 1, .python = interpreter, .framework = framework};
    series.source = make_saxpy().source;
    struct series_pair times = time_series(series, ROUNDS);
    row_faster(text("%s's very first compile in a new cache, saxpy", title), times.served.first,
               ALONE, times.direct.first, 0.9);
    series.source = make_cub().source;
    series.hits = HITS;
    times = time_series(series, ROUNDS);
    row_faster("The same, CUB", times.served.first, ALONE, times.direct.first, 0.95);
    row_faster(text("%s's first hit, the whole Python call, CUB", title), times.hit, "Compiling it",
               times.direct.first, 0);
}

void bench_first_python(void)
{
    if (cupy_runs())
        measure("CuPy", python(), "cupy");
    else
        row_skipped("CuPy's very first compile", "CuPy does not run here");
    const char *with_pytorch = harness_source(".deps/frameworks/bin/python");
    if (access(with_pytorch, X_OK) == 0)
        measure("PyTorch", with_pytorch, "torch");
    else
        row_skipped("PyTorch's very first compile", "run deploy/bootstrap.sh frameworks");
}
