/* GCC's descriptor. warmjit serves the compile of one source of C or C++ to an object. */
#include "protocol/compilers/gcc_style.h"

/* clang-format off */
static const struct option_group options[] = {
    /* GCC leaves the outputs' names out of the switches that it records, as Clang does not. */
    FLAG_OPTIONS(ROLE_PLAIN,
        "grecord-gcc-switches fdiagnostics-show-caret fdiagnostics-plain-output fgnu-unique"
        " fvar-tracking fvar-tracking-assignments fvect-cost-model=* ftree-loop-vectorize"
        " fipa-* fgcse* fschedule-insns* fprefetch-loop-arrays fkeep-inline-functions"
        " fimplicit-templates flifetime-dse* fpch-preprocess"),
    {.rest = gcc_style_options},
};
/* clang-format on */

static const char *const *usual_programs(struct span step)
{
    static const char *const assembler[] = {"as", NULL};
    (void)step;
    return assembler;
}

const struct program gcc_program = {
    GCC_STYLE_PROGRAM,
    HOST_PROGRAM,
    .compiler = &gcc_compiler,
    .wrapper_names = STRINGS("mpic", "mpiC", "mpig", "CC"),
    .options = options,
    .unserved_variables = STRINGS("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"),
    .usual_programs = usual_programs,
    .depfile_layout = DEPFILE_LIKE_GCC,
    /* A specs file may turn on -flto, whose sections get new names each time. */
    .unrepeatable_texts = STRINGS(".gnu.lto_"),
};
