/* tileiras, NVIDIA's assembler from Tile IR bytecode to a cubin. It loads libNVVM and starts ptxas.
 * tileiras_program.c has the descriptor. */
#include "protocol/compilers/cuda.h"

const struct compiler tileiras_compiler = {
    .runner = &program_runner,
    .id = COMPILER_TILEIRAS,
    .name = "tileiras",
    .title = "tileiras",
    .targets = NO_STRINGS,
    .compiles = true,
    .has_binary_source = true,
    .library_setting = SETTING_TILEIRAS,
    CUDA_PLACES,
    .variables =
        STRINGS(LIBC_VARIABLES, NVVM_VARIABLES, "PATH=", "CUDA_HOME=", "CUDA_PATH=", "CUDA_ROOT="),
    .rules = (const struct option_rule[]){{0}},
    .constant_traits = TRAIT_NO_SNAPSHOT,
};
