/* ptxas's descriptor. warmjit serves the assembly of one file of PTX. */
#include "common/paths.h"
#include "protocol/compilers/cuda.h"
#include "protocol/program.h"

/* clang-format off */
static const struct option_group options[] = {
    FLAG_OPTIONS(ROLE_QUERY, "V version h help version-ls list-version"),
    VALUE_OPTIONS(ROLE_OUTPUT, "o output-file"),
    VALUE_OPTIONS(ROLE_TARGET, "arch gpu-name"),
    VALUE_OPTIONS(ROLE_PLAIN,
        "O opt-level Ofc Ofast-compile m machine e entry fmad maxrregcount maxntid minnctapersm"
        " allow-expensive-optimizations dlcm def-load-cache dscm def-store-cache"
        " flcm force-load-cache fscm force-store-cache device-stack-protector sanitize"
        " func-maxrregcount device-function-maxrregcount pic position-independent-code"
        " regUsageLevel register-usage-level regAllocOptLevel split-compile"),
    FLAG_OPTIONS(ROLE_PLAIN,
        "c compile-only g device-debug lineinfo generate-line-info v verbose m64"
        " w disable-warnings Werror warning-as-error warn-spills warn-on-spills"
        " warn-double-usage warn-on-double-precision-use warn-lmem-usage warn-on-local-memory-usage"
        " astoolspatch compile-as-tools-patch annotate compiler-annotations"
        " disable-optimizer-consts disable-optimizer-constants no-bb-merge dont-merge-basicblocks"
        " ewp extensible-whole-program opt-fp-atomics optimize-float-atomics ret-end return-at-end"
        " g-tmem-access-check g-tensor-memory-access-check"
        " gno-tmem-access-check gno-tensor-memory-access-check"
        " legacy-bar-warp-wide-behavior make-errors-visible-at-exit override-directive-values"
        " preserve-relocs sp-bounds-check suppress-debug-info suppress-double-demote-warning"
        " suppress-async-bulk-multicast-advisory-warning suppress-sparse-mma-advisory-info"
        " suppress-stack-size-warning"),
    {0},
};
/* clang-format on */

static const struct joined_option joined_options[] = {{"O", "0123456789"}, {0}};

/* Triton assembles Python's temporary file tmpNAME.ptx to tmpNAME.ptx.o. warmjit caches Triton's
 * kernels whole, unless it is told to leave Triton alone. */
static bool is_tritons(struct span source, struct span output)
{
    return span_starts(path_base(source), span_of("tmp")) && span_starts(output, source) &&
           span_is(path_extension(source), ".ptx") && span_is(span_from(output, source.size), ".o");
}

/* From release 13, debug information has the command line. */
static bool has_debug_information(struct spans words, unsigned traits, struct span source,
                                  struct span output)
{
    (void)words, (void)source, (void)output;
    return traits & TRAIT_DIRECTORY;
}

const struct program ptxas_program = {
    .compiler = &ptxas_compiler,
    .is_step_of_another = is_tritons,
    .options = options,
    .joined_options = joined_options,
    .source_extension = ".ptx",
    .usual_libraries = CUDA_TOOL_LIBRARIES,
    .output_names = STRINGS("elf.o"),
    .output_file_option = "--output-file=",
    .may_use_output_name = has_debug_information,
    .has_self_contained_source = true,
    .records_file_times = true,
    .sample_options = STRINGS("-arch=sm_80"),
    SAMPLE_SOURCE("doctor.ptx",
                  ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n"),
};
