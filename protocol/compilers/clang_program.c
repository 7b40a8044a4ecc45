/* Clang's descriptor. warmjit serves the compile of one source of C or C++ to an object. A compile
 * of HIP has its own descriptor, in hipcc_program.c. */
#include "common/paths.h"
#include "protocol/compilers/gcc_style.h"

static const struct program *descriptor_for_hip(char *const *words)
{
    for (; *words; words++) {
        struct span word = span_of(*words);
        if (span_is(word, "-xhip") || (span_is(word, "-x") && span_is(span_of(words[1]), "hip")) ||
            (!span_starts(word, span_of("-")) && span_is(path_extension(word), ".hip")))
            return &hipcc_program;
    }
    return NULL;
}

/* Clang looks for a CUDA toolkit whenever it starts. */
static const char *const *usual_programs(struct span step)
{
    static const char *const names[] = {"ptxas", NULL};
    (void)step;
    return names;
}

const struct program clang_program = {
    GCC_STYLE_PROGRAM,
    HOST_PROGRAM,
    CLANG_PROGRAM,
    .compiler = &clang_compiler,
    .other_descriptor = descriptor_for_hip,
    .options = clang_options,
    .usual_programs = usual_programs,
};
