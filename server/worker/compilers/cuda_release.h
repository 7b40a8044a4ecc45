/* Reads from compiled NVIDIA code which CUDA release produced the code, and for which GPU. The
 * answers are used only to explain why the linker has refused an input. */
#ifndef SERVER_WORKER_COMPILERS_CUDA_RELEASE_H
#define SERVER_WORKER_COMPILERS_CUDA_RELEASE_H

#include "common/span.h"

struct release {
    unsigned major; /* 0 if unknown */
    unsigned minor;
};

/* Returns whether `a` is a later release than `b`. */
static inline bool release_is_newer(struct release a, struct release b)
{
    if (a.major != b.major)
        return a.major > b.major;
    return a.minor > b.minor;
}

/* Returns the CUDA release that produced a cubin, PTX or LTO IR. For a fatbin, an object or an
 * archive, returns the newest release among the contents. */
struct release cuda_release_of(struct span bytes);
/* Returns a cubin's architecture, such as 90 for sm_90, or 0 if `bytes` is not a cubin. */
unsigned cubin_architecture(struct span bytes);

#endif
