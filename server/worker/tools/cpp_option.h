/* Reads the options of NVRTC that affect preprocessing, in any of NVRTC's spellings. */
#ifndef SERVER_WORKER_TOOLS_CPP_OPTION_H
#define SERVER_WORKER_TOOLS_CPP_OPTION_H

#include "common/span.h"

struct cpp_option {
    const char *flag; /* as cpp spells it: "-I", "-D", "-U" or "-include"; NULL for other options */
    struct span value;
};

/* Reads the option at `*index`, and moves `*index` past the option and its value. */
struct cpp_option cpp_option_next(struct spans options, size_t *index);

#endif
