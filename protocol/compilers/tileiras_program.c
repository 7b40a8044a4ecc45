/* tileiras's descriptor. warmjit serves the assembly of one file of bytecode, with no libraries. */
#include "protocol/compilers/cuda.h"
#include "protocol/program.h"

/* clang-format off */
static const struct option_group options[] = {
    FLAG_OPTIONS(ROLE_QUERY, "version help help-list help-hidden list-versions"),
    VALUE_OPTIONS(ROLE_OUTPUT, "o output-file"),
    VALUE_OPTIONS(ROLE_SIDE_OUTPUT, "remarks-output-file"),
    VALUE_OPTIONS(ROLE_TARGET, "arch gpu-name"),
    VALUE_OPTIONS(ROLE_PLAIN,
        "O opt-level host-arch host-os preview sanitize remark-format remarks"
        " remarks-analysis remarks-failed remarks-missed remarks-passed"),
    FLAG_OPTIONS(ROLE_PLAIN, "g device-debug lineinfo"),
    {0},
};
/* clang-format on */

static const struct joined_option joined_options[] = {{"O", "0123456789"}, {0}};

/* tileiras finds ptxas in its toolkit, and not on PATH. */
static const char *const *usual_programs(struct span step)
{
    static const char *const none[] = {NULL};
    (void)step;
    return none;
}

const struct program tileiras_program = {
    .compiler = &tileiras_compiler,
    .options = options,
    .joined_options = joined_options,
    .expands_at_files = true,
    .source_extension = ".bytecode",
    .usual_programs = usual_programs,
    .usual_libraries = CUDA_TOOL_LIBRARIES,
    .output_names = STRINGS("elf.o"),
    .output_file_option = "--output-file=",
    .side_output_option = "--remarks-output-file=",
    .has_self_contained_source = true,
    .records_file_times = true,
    .sample_options = STRINGS("--gpu-name=sm_100"),
    /* Version 13.1 of the bytecode, with no strings and no functions. 0xcb is padding. */
    SAMPLE_SOURCE("doctor.bytecode", "\x7fTileIR\0\x0d\x01\0\0"
                                     "\x81\x04\x04\xcb\0\xcb\xcb\xcb"
                                     "\x82\x01\x08\xcb\0\0"),
};
