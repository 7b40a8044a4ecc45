/* What hipify is told of a source, and of its target. */
#ifndef REWRITE_HIPIFY_OPTIONS_H
#define REWRITE_HIPIFY_OPTIONS_H

#include <stdbool.h>

struct hipify_options {
    bool has_32_lanes; /* so nothing is said of code that assumes as much */
    /* A header or a macro's value, which may hold half of a pair of brackets. */
    bool is_fragment;
    bool is_for_hiprtc; /* which has its own int64_t and the like */
};

#endif
