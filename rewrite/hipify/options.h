/* What hipify needs to know about a source and its target. */
#ifndef REWRITE_HIPIFY_OPTIONS_H
#define REWRITE_HIPIFY_OPTIONS_H

#include <stdbool.h>

struct hipify_options {
    bool has_32_lanes; /* the target has 32 lanes, so code that assumes 32 draws no warning */
    /* The source is a header or a macro's value, so its brackets need not balance. */
    bool is_fragment;
    bool is_for_hiprtc; /* the output is for hiprtc, which defines int64_t and the like */
};

#endif
