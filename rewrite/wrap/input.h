/* What wrap.h is given, and what it is to make of that. */
#ifndef REWRITE_WRAP_INPUT_H
#define REWRITE_WRAP_INPUT_H

#include "rewrite/linemarks.h"

enum wrap_form {
    WRAP_FOR_JIT,  /* nothing goes above the source, whose leading directives may be in a PCH */
    WRAP_FOR_HOST, /* with launches, and in need of no option */
    WRAP_AS_UNIT,  /* the same, with only the source's directives, types and marked prototypes */
};

struct wrap_input {
    enum wrap_form form;
    struct span name, source; /* after launches_rewrite() */
    struct span support;      /* the text of <warmjit/device/launch.h> */
    const struct transcript *transcript;
};

#endif
