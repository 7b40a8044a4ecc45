/* Triton, which compiles in the caller's own process. A request's source is a key, which
 * client/triton/ computes from everything that Triton's stages read. */
#include "protocol/compiler.h"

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
