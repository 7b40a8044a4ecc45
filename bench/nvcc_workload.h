/* Times new kernels through nvcc or hipcc, as a framework under `warmjit run` would wait for them.
 * Each kernel is compiled by the plain compiler and then through warmjit, at the same path, and the
 * outputs are compared. A row's baseline says how alike the outputs were, and by how much the timed
 * compiles raised the counter `snapshot_uses`.
 *
 * The variable WORKLOADS, a list of names with commas, limits a run to those workloads. */
#ifndef BENCH_NVCC_WORKLOAD_H
#define BENCH_NVCC_WORKLOAD_H

#include "bench/harness.h"

/* Where a framework puts each source. */
enum placement {
    IN_TEMPORARY_DIRECTORY, /* a new directory from mkdtemp(), as CuPy and TileLang use */
    IN_TIMED_DIRECTORY,     /* a new directory named after the shape and the time, as DeepGEMM's */
    IN_BUILD_DIRECTORY,     /* always the same directory, as for a PyTorch extension */
};

struct workload {
    const char *name; /* for WORKLOADS */
    const char *work; /* the row's title */
    /* Returns the text of a kernel. `number` runs from 0 to `rounds`, and kernel 0 is not timed. */
    const char *(*source)(const struct workload *workload, int number);
    const char *options; /* one on each line, without the source and -o */
    const char *source_name;
    const char *output_name;
    enum placement placement;
    bool is_hip; /* the compiler is the hipcc on PATH, and not nvcc */
    /* Each round defines a new macro ahead of the headers, so that no snapshot fits. */
    bool is_first_compile;
    /* A WARMJIT_SNAPSHOT_SIZE for a second row, or NULL. The goal is then the second row's. */
    const char *larger_budget;
    int rounds;
    double goal;
};

bool workload_is_selected(const char *name);
/* Adds the rows of `workload` to the table, if the workload is selected. */
void workload_measure(const struct workload *workload);
/* Returns the path of the nvcc in CUDA_HOME. */
const char *nvcc_path(void);

#endif
