/* ptxas, NVIDIA's assembler from PTX to a cubin. ptxas_program.c has the descriptor. */
#include "protocol/compilers/cuda.h"

static const struct option_rule rules[] = {
    {"g", TRAIT_DIRECTORY},
    {"device-debug", TRAIT_DIRECTORY},
    {0},
};

const struct compiler ptxas_compiler = {
    .runner = &program_runner,
    .id = COMPILER_PTXAS,
    .name = "ptxas",
    .title = "ptxas",
    .targets = NO_STRINGS,
    .compiles = true,
    .library_setting = SETTING_PTXAS,
    CUDA_PLACES,
    .variables = STRINGS(LIBC_VARIABLES),
    .rules = rules,
    .constant_traits = TRAIT_NO_SNAPSHOT,
};
