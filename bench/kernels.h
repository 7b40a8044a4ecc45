/* The kernels that the benchmark compiles, and ways to time a request for a kernel through the C
 * library. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include <warmjit/warmjit.h>

#include "bench/harness.h"

enum { OPTION_LIMIT = 32, RANKS = 64, MOST_RANKS = 1024 };

/* Something to compile, through warmjit or directly. */
struct kernel {
    const char *name;
    const char *source;
    const char *options[OPTION_LIMIT]; /* ends with NULL */
};

/* Each call of a maker returns a kernel that has not been seen before, with the same headers and
 * options as the last. The CUB kernel is a block reduction. */
typedef struct kernel kernel_maker(void);
kernel_maker make_saxpy, make_cub, make_hip_saxpy;
/* The stencil has no headers, and spends its time in the optimiser. */
kernel_maker make_stencil;
unsigned next_serial(void);

wj_request *request_for(const struct kernel *kernel);
/* Returns a request for which the current cache has an entry. */
wj_request *cached_request(const struct kernel *kernel);
/* Returns how long wj_compile() took, and ends the benchmark if the request had another `outcome`.
 * Copies the compiled code to `code`, unless that is NULL. */
int64_t time_request(const wj_request *request, wj_cache outcome, struct buffer *code);
/* Forks `count` processes, and releases all at once to run `request`. Returns the time from their
 * release until the last process has its kernel. */
int64_t time_ranks(const wj_request *request, int count);
void require_same_code(const struct buffer *direct, const struct buffer *served);

#endif
