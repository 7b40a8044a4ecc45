/* The baseline of most rows: calls to the compiler in this process, as a program without warmjit
 * would make. */
#ifndef BENCH_DIRECT_H
#define BENCH_DIRECT_H

#include "bench/kernels.h"

struct direct;

/* Loads the NVRTC of the toolkit `home`, and makes warmjit use the same library. */
struct direct *direct_load_nvrtc(const char *home);
/* Does the same for the hiprtc of ROCM_HOME. Returns NULL if there is no such library. */
struct direct *direct_load_hiprtc(void);
/* Returns the NVRTC of CUDA_HOME. The first call loads the library and compiles a trivial kernel.
 */
struct direct *direct_open_nvrtc(void);
/* Compiles `kernel`, replaces the contents of `code` with the output, and returns the time. */
int64_t time_direct(const struct direct *compiler, const struct kernel *kernel,
                    struct buffer *code);

/* Compiles `unit` to LTO IR with NVRTC, and links the IR and `object` with nvJitLink. Replaces the
 * contents of `code` with the cubin, and returns the time of both steps. */
int64_t time_direct_link(const struct kernel *unit, const char *object, struct buffer *code);

#endif
