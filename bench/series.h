/* A series imitates a program's first run. A new process compiles new kernels in turn through the
 * compiler's own calls, with or without the shim, and prints the time that each kernel took. */
#ifndef BENCH_SERIES_H
#define BENCH_SERIES_H

#include "bench/kernels.h"

struct series {
    const char *kind; /* a maker's name in series.c, or the directory of a recording of CuPy */
    int count;
    int pause;                /* milliseconds before each kernel */
    const char *rival_option; /* a compiler option for a second baseline, or NULL */
    int hits;                 /* how many new processes repeat the first kernel in each round */
    const char *home;         /* the toolkit whose NVRTC to use, or NULL for CUDA_HOME */
    /* If set, the process is first_compile.py instead, with these arguments. `count` must be 1. */
    const char *python;
    const char *framework;
    const char *source;
};

/* Medians over all rounds. */
struct series_times {
    int64_t first;
    int64_t second;
    int64_t later;       /* the third kernel and those after */
    int64_t from_second; /* the mean of all kernels but the first */
};

struct series_pair {
    struct series_times served; /* each round has an empty cache, and no daemon */
    struct series_times direct;
    struct series_times rival; /* the compiler alone, with `rival_option`; or zeros */
    int64_t hit; /* the first kernel again, in a new process while the daemon runs; or 0 */
};

/* Runs the series with the shim, the hits, the series without the shim and the rival, in turn in
 * each round. Requires that the shim does not change the code. */
struct series_pair time_series(struct series series, int rounds);

/* The body of `bench --series KIND COUNT PAUSE HOME [OPTION]`, which is the new process. */
int run_series(char **arguments);

#endif
