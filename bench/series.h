/* A series imitates a program's first run. A new process compiles new kernels in turn through the
 * compiler's own calls, with or without the shim, and prints the time that each kernel took. */
#ifndef BENCH_SERIES_H
#define BENCH_SERIES_H

#include "bench/kernels.h"

struct series {
    const char *kind; /* a maker's name in series.c, or the directory of a recording of CuPy */
    int count;
    int pause;          /* milliseconds before each kernel */
    const char *option; /* an extra compiler option, or NULL */
    const char *home;   /* the toolkit whose NVRTC to use, or NULL for CUDA_HOME */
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
};

/* Runs the series with and without the shim in turn, and requires that both give the same code. */
struct series_pair time_series(struct series series, int rounds);
/* Runs the series without the shim only. */
struct series_times time_series_directly(struct series series, int rounds);
/* Returns the time of the series' first kernel, through the shim and the current cache. */
int64_t time_first_of_series(struct series series);

/* The body of `bench --series KIND COUNT PAUSE HOME [OPTION]`, which is the new process. */
int run_series(char **arguments);

#endif
