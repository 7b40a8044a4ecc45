/* The input of wrap_write(), and the form of output that is wanted. */
#ifndef REWRITE_WRAP_INPUT_H
#define REWRITE_WRAP_INPUT_H

#include "rewrite/linemarks.h"

enum wrap_form {
    /* For a run-time compile. Nothing goes above the source, because its leading directives may be
     * in a precompiled header. */
    WRAP_FOR_JIT,
    /* For nvcc or hipcc: has the host's launch functions too, and needs no extra option. */
    WRAP_FOR_HOST,
    /* Like WRAP_FOR_HOST, but with only the source's outline (see outline.h). */
    WRAP_AS_UNIT,
};

struct wrap_input {
    enum wrap_form form;
    struct span name, source; /* `source` has been through launches_rewrite() */
    struct span support;      /* the text of <warmjit/device/launch.h> */
    const struct transcript *transcript;
};

#endif
