/* The few driver calls that run a kernel. CUDA's and HIP's calls have the same signatures. */
#ifndef TESTS_GPU_DRIVER_H
#define TESTS_GPU_DRIVER_H

#include "common/base.h"

struct gpu {
    char target[256];
    int (*load)(void **module, const void *code);
    int (*function)(void **function, void *module, const char *name);
    int (*allocate)(uint64_t *memory, size_t size);
    int (*upload)(uint64_t memory, const void *from, size_t size);
    int (*download)(void *to, uint64_t memory, size_t size);
    int (*launch)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned shared, void *stream, void **arguments, void **extra);
};

/* Each function fills in `gpu` and makes the first device current. Returns false if there is no
 * device. */
bool gpu_open_cuda(struct gpu *gpu);
bool gpu_open_hip(struct gpu *gpu);

#endif
