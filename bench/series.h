/* A program's first run: a new process that compiles one new kernel after another, by the
 * compiler's own calls, with or without the shim. */
#ifndef BENCH_SERIES_H
#define BENCH_SERIES_H

#include "bench/kernels.h"

struct series {
    const char *kind; /* a maker's name in series.c, or the directory of a recording of CuPy */
    int count;
    int pause;          /* milliseconds before each kernel */
    const char *option; /* one more, or NULL */
    const char *home;   /* of another NVRTC than CUDA_HOME's, or NULL */
};

/* Medians over all rounds. */
struct series_times {
    int64_t first;
    int64_t second;
    int64_t later;       /* from the third on */
    int64_t from_second; /* the mean, which counts whatever is left for the next to do */
};

struct series_pair {
    struct series_times served; /* each round has an empty cache, and no daemon */
    struct series_times direct;
};

/* Runs it in turn each way, and requires the same code. */
struct series_pair time_series(struct series series, int rounds);
struct series_times time_series_directly(struct series series, int rounds);
/* The time of its first kernel, through the shim and the current cache. */
int64_t time_first_of_series(struct series series);

/* `bench --series KIND COUNT PAUSE HOME [OPTION]` is that process. */
int run_series(char **arguments);

#endif
