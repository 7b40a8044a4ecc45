/* The libraries whose loading the shim looks out for. Each is a compiler, or has a compiler built
 * in. `warmjit run --summary` names those that a program has loaded but warmjit has not served, and
 * some start the daemon early (early_start.h). */
#ifndef CLIENT_LIB_SIGHTINGS_H
#define CLIENT_LIB_SIGHTINGS_H

#include <stdbool.h>
#include <stddef.h>

struct sighting {
    const char *file_prefix; /* of the library's file name */
    const char *title;       /* follows the word "loaded" */
    const char *compiler;    /* the name of warmjit's compiler that serves the library, or NULL */
    bool starts_daemon;
};

/* nvJitLink is absent because cuSPARSE loads it, in many programs that never link. */
static const struct sighting sightings[] = {
    {"libnvrtc.", "NVRTC", "nvrtc", true},
    {"libhiprtc.", "hiprtc", "hiprtc", true},
    {"libtriton.", "Triton", "triton", false},
    {"libnvvm.", "libNVVM", NULL, false},
    {"libnvidia-ptxjitcompiler.", "the CUDA driver's compiler of PTX", NULL, false},
    {"warp.so", "Warp's library with its compiler built in", NULL, false},
    {"_cutlass_ir.", "CuTe DSL's library with its compiler built in", NULL, false},
    {"xla_cuda_plugin.", "XLA's library with LLVM built in", NULL, false},
};

#endif
