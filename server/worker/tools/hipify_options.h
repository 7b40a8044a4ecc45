/* Translates NVRTC's options into hiprtc's, for --hipify. A table in hipify_options.c has a rule
 * for each option. */
#ifndef SERVER_WORKER_TOOLS_HIPIFY_OPTIONS_H
#define SERVER_WORKER_TOOLS_HIPIFY_OPTIONS_H

#include "rewrite/diagnostic.h"

struct hip_options {
    struct spans options;
    /* The -D and -U options, as #define and #undef lines. As options they would also apply to
     * hiprtc's built-in header, which uses names such as T and N. */
    struct buffer macros;
    bool is_device_default; /* functions without a mark can run on the device */
    bool has_32_lanes;      /* the target's wavefront is as wide as a CUDA warp */
};

/* Returns the translation of `given`, and reports bad or dropped options to `diagnostics`. An
 * option that is not NVRTC's is assumed to be hiprtc's, and is kept. */
struct hip_options hipify_options_translate(struct spans given, struct diagnostics *diagnostics);

#endif
