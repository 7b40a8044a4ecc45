/* The baseline: the compiler called in this process, as a program without warmjit calls it. */
#ifndef BENCH_DIRECT_H
#define BENCH_DIRECT_H

#include "bench/kernels.h"

struct direct;

/* Both make warmjit use the same. The second is that of ROCM_HOME, or NULL if there is none. */
struct direct *direct_load_nvrtc(const char *home);
struct direct *direct_load_hiprtc(void);
/* The NVRTC of CUDA_HOME, which it loads and warms up the first time. */
struct direct *direct_open_nvrtc(void);
/* Returns how long it took, and replaces the contents of `code`. */
int64_t time_direct(const struct direct *compiler, const struct kernel *kernel,
                    struct buffer *code);

/* Compiles `unit` to LTO IR and links it with the object file, by NVRTC and nvJitLink. */
int64_t time_direct_link(const struct kernel *unit, const char *object, struct buffer *code);

#endif
