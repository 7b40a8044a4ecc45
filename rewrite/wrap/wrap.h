/* Generates a kernel for each marked device function, from a transcript of the source.
 *
 * Each line of the source stays where it is. Kernels follow it, under a #line that blames the
 * function for any fault in them. They are built of <warmjit/device/launch.h>, whose text goes
 * along. */
#ifndef REWRITE_WRAP_WRAP_H
#define REWRITE_WRAP_WRAP_H

#include "rewrite/wrap/input.h"

/* With these options, the marks come through a preprocessor. */
#define WRAP_KEEP_MARKS "-DDEVICE_LAUNCHABLE=DEVICE_LAUNCHABLE", "-DDEVICE_LAUNCH=DEVICE_LAUNCH"
/* The source of WRAP_FOR_JIT needs this one. */
#define WRAP_DEFINE_MARK "-DDEVICE_LAUNCHABLE(...)=__device__ __VA_ARGS__"

/* Appends to `out`; or fails, with diagnostics in `log`, which itself fails if memory runs out. */
bool wrap_write(struct buffer *out, const struct wrap_input *input, struct buffer *log);

#endif
