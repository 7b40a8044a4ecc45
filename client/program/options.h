/* nvcc's options, as far as warmjit knows them. One that it does not know may do anything, and so
 * has the real nvcc run. */
#ifndef CLIENT_PROGRAM_OPTIONS_H
#define CLIENT_PROGRAM_OPTIONS_H

#include "common/span.h"

enum nvcc_role {
    NVCC_UNKNOWN,
    NVCC_OPERAND,
    NVCC_PLAIN,     /* it changes the output, and nothing else */
    NVCC_FORWARDED, /* its value is options for a step, on a shell's command line */
    NVCC_TARGET,
    NVCC_LANGUAGE,
    NVCC_PATH, /* its value is a path to search or to include */
    NVCC_MODE,
    NVCC_OBJECT_MODE,
    NVCC_DEPENDENCIES,
    NVCC_OUTPUT,
    NVCC_DEPFILE,
    NVCC_DEPFILE_TARGET,
    NVCC_OPTIONS_FILE,
    NVCC_FORWARDS_UNKNOWN,
    NVCC_QUERY, /* nothing is compiled */
};

struct nvcc_option {
    enum nvcc_role role;
    struct span value; /* no span if it takes none */
    size_t width;      /* 2 if the value is the next word */
};

struct nvcc_option nvcc_option_at(struct spans words, size_t index);
/* Whether nvcc would hand this unknown word to the host compiler, and warmjit may let it. */
bool nvcc_is_host_option(struct span word);
/* Whether options for a step would make its output depend on this machine, or have it write more
 * files. The worker would notice the latter, but only after the compile. */
bool nvcc_forwards_trouble(struct span value);

#endif
