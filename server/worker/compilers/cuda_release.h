/* What made a piece of NVIDIA code, and for what. It serves only to word a linker's refusal. */
#ifndef SERVER_WORKER_COMPILERS_CUDA_RELEASE_H
#define SERVER_WORKER_COMPILERS_CUDA_RELEASE_H

#include "common/span.h"

struct release {
    unsigned major; /* 0 if unknown */
    unsigned minor;
};

static inline bool release_is_newer(struct release a, struct release b)
{
    return a.major != b.major ? a.major > b.major : a.minor > b.minor;
}

/* The CUDA release behind a cubin, PTX or LTO IR, or the newest behind those in a fatbin, object or
 * archive. */
struct release cuda_release_of(struct span bytes);
/* Such as 90, for a cubin; otherwise 0. */
unsigned cubin_architecture(struct span bytes);

#endif
