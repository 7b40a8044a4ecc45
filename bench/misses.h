/* New kernels, against the compiler called directly. */
#ifndef BENCH_MISSES_H
#define BENCH_MISSES_H

#include "bench/direct.h"

struct pair {
    int64_t served;
    int64_t direct;
};

/* Medians over kernels from `make`, each of which is also checked against the compiler's bytes. */
struct pair time_new_kernels(const struct direct *compiler, kernel_maker *make, int rounds);

#endif
