/* GCC's drivers for C and C++. gcc_program.c has the descriptor. */
#include "protocol/compilers/gcc_style.h"

const struct compiler gcc_compiler = {
    GCC_STYLE_COMPILER,
    .id = COMPILER_GCC,
    .name = "gcc",
    .title = "GCC",
    .library_setting = SETTING_GCC,
    .variables = STRINGS(GCC_STYLE_VARIABLES, "GCC_"),
    .constant_traits = TRAIT_NO_SNAPSHOT,
};
