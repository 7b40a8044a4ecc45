/* Generates a kernel for each device function that is marked with DEVICE_LAUNCHABLE or `#pragma
 * gpu_target`. The functions are found in a transcript of the source (see linemarks.h).
 *
 * Each line of the source keeps its number. The kernels follow the source, each under a #line, so
 * that the compiler reports any error in a kernel at the marked function. The kernels use
 * <warmjit/device/launch.h>, whose text is copied into the output. */
#ifndef REWRITE_WRAP_WRAP_H
#define REWRITE_WRAP_WRAP_H

#include "rewrite/wrap/input.h"

/* With these options, the marks survive preprocessing. */
#define WRAP_KEEP_MARKS "-DDEVICE_LAUNCHABLE=DEVICE_LAUNCHABLE", "-DDEVICE_LAUNCH=DEVICE_LAUNCH"
/* Compiling the output of WRAP_FOR_JIT needs this option. */
#define WRAP_DEFINE_MARK "-DDEVICE_LAUNCHABLE(...)=__device__ __VA_ARGS__"

/* Appends the wrapped source to `out`, or fails with diagnostics in `log`. If memory runs out, sets
 * `log->failed`. */
bool wrap_write(struct buffer *out, const struct wrap_input *input, struct buffer *log);

#endif
