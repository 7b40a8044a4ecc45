/* NVRTC's options, as hiprtc is to get them. */
#ifndef SERVER_WORKER_TOOLS_HIPIFY_OPTIONS_H
#define SERVER_WORKER_TOOLS_HIPIFY_OPTIONS_H

#include "rewrite/diagnostic.h"

struct hip_options {
    struct spans options;
    /* -D and -U, as directives. hiprtc would apply them to its own header, which has a T and
     * an N. */
    struct buffer macros;
    bool is_device_default;
    bool has_32_lanes;
};

/* An option that is not NVRTC's is taken for hiprtc's, and kept. */
struct hip_options hipify_options_translate(struct spans given, struct diagnostics *diagnostics);

#endif
