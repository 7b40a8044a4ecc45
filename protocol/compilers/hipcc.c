/* Clang's driver for HIP, as hipcc starts it. hipcc_program.c has the descriptor. */
#include "protocol/compilers/gcc_style.h"

const struct compiler hipcc_compiler = {
    GCC_STYLE_COMPILER,
    .id = COMPILER_HIPCC,
    /* Not "hipcc". CuPy gives up its own cache for a back end that has a served compiler's name,
     * and its compiles with hipcc, each in a new temporary directory, would never hit. */
    .name = "clang-hip",
    .title = "Clang for HIP",
    .names_types_by_file = true,
    .hashes_options = true,
    .library_setting = SETTING_HIPCC,
    .home_variables = STRINGS("ROCM_PATH", "HIP_PATH"),
    .usual_homes = STRINGS("opt/rocm/"),
    .variables = STRINGS(CLANG_VARIABLES),
    /* Symbols are named after a hash of the source's real path, so a result cannot move. */
    .constant_traits = TRAIT_DIRECTORY,
};
