#include "protocol/compiler.h"

/* A request's source is Triton's own key, which says all that there is to say of the kernel. */
const struct compiler triton_compiler = {
    .kind = KIND_CALLER,
    .id = COMPILER_TRITON,
    .name = "triton",
    .title = "Triton",
    .targets = NO_STRINGS,
    .compiles = true,
    .variables = NO_STRINGS,
    .rules = (const struct option_rule[]){{0}},
};
