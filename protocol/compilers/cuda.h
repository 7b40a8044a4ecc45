/* What the descriptions of NVIDIA's compilers have in common. */
#ifndef PROTOCOL_COMPILERS_CUDA_H
#define PROTOCOL_COMPILERS_CUDA_H

#include "protocol/compiler.h"

/* The members of struct compiler that say where a CUDA toolkit is. */
#define CUDA_PLACES                                                                      \
    .home_variables = STRINGS("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"),                    \
    .usual_homes = STRINGS("usr/local/cuda/", "opt/cuda/", "usr/local/cuda-*/", "usr/"), \
    .driver = "nvcc"

/* The libraries that ptxas and tileiras search for. */
#define CUDA_TOOL_LIBRARIES STRINGS("libc.so.6", "libm.so.6", "libgcc_s.so.1")

/* The variables that NVVM reads, found by tracing getenv() in CUDA 12.9, 13.0 and 13.4. Some are
 * read while the library loads. */
#define NVVM_VARIABLES \
    "NVVM_", "NV_NVVM_", "LIBNVVM_", "LLVM_OVERRIDE_PRODUCER=", "DUMP_KNOBS_TO_FILE="

#endif
