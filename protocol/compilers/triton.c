#include "protocol/compiler.h"

/* A request's source is the key that client/triton/ makes from all that Triton's stages read. */
const struct compiler triton_compiler = {
    .runner = &caller_runner,
    .id = COMPILER_TRITON,
    .name = "triton",
    .title = "Triton",
    .targets = NO_STRINGS,
    .compiles = true,
    .variables = NO_STRINGS,
    .rules = (const struct option_rule[]){{0}},
};
