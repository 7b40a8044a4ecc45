/* nvcc's hooks into the back end for programs. */
#include "server/worker/compilers/nvcc_names.h"
#include "server/worker/compilers/program.h"

const struct program_hooks nvcc_hooks = {
    .begin = nvcc_names_begin,
    .will_be_withheld = nvcc_names_will_clash,
    .check_result = nvcc_names_check_result,
    .paths.code_may_use = nvcc_names_code_may_use,
    .paths.find_hidden_spellings = nvcc_names_find_hidden_spellings,
};
