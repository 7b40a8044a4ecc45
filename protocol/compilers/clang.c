/* Clang's driver, for C and C++. clang_program.c has the descriptor. */
#include "protocol/compilers/gcc_style.h"

const struct compiler clang_compiler = {
    GCC_STYLE_COMPILER,
    .id = COMPILER_CLANG,
    .name = "clang",
    .title = "Clang",
    .names_types_by_file = true,
    .library_setting = SETTING_CLANG,
    .variables = STRINGS(CLANG_VARIABLES),
    .constant_traits = TRAIT_NO_SNAPSHOT,
};
