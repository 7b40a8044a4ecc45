/* The descriptor of Clang for HIP. warmjit serves the compile of one source to an object or, as
 * under hipcc's --genco, to a bundle of code objects.
 *
 * hipcc is a Perl script up to ROCm 5 and a program later, and each release turns its arguments and
 * variables into a command line for Clang in its own way. So only hipcc itself, in a rehearsal or
 * for real, says what that command line is. */
#include <stdlib.h>

#include "protocol/compilers/gcc_style.h"

/* clang-format off */
static const struct option_group options[] = {
    FLAG_OPTIONS(ROLE_MODE, "-cuda-device-only -offload-device-only"),
    FLAG_OPTIONS(ROLE_TARGET, "-offload-arch=* -no-offload-arch=* -cuda-gpu-arch=*"),
    FLAG_OPTIONS(ROLE_PATH,
        "-rocm-path=* -hip-path=* -hip-device-lib-path=* -rocm-device-lib-path=* -hip-device-lib=*"),
    FLAG_OPTIONS(ROLE_PLAIN,
        "-hip-version=* -hip-link nogpuinc nogpulib"
        " -gpu-max-threads-per-block=* -offload-compress -no-offload-compress cuid=*"
        " -offload-compression-level=* -gpu-bundle-output"
        " -offload-new-driver -no-offload-new-driver"
        " fuse-cuid=hash fuse-cuid=none fgpu-rdc fgpu-flush-denormals-to-zero"
        " fcuda-flush-denormals-to-zero foffload-uniform-block fgpu-default-stream=*"
        " fgpu-allow-device-init fgpu-defer-diag fgpu-approx-transcendentals fhip-new-launch-api"
        " fhip-fp32-correctly-rounded-divide-sqrt fhip-kernel-arg-name"),
    {.rest = clang_options},
};
/* clang-format on */

/* Clang looks for its tools beside itself, and then on PATH. */
static const char *const *usual_programs(struct span step)
{
    static const char *const names[] = {"ptxas", "lld", "clang-offload-bundler", NULL};
    (void)step;
    return names;
}

/* Clang names symbols after a hash of the whole command line. */
static bool hashes_command_line(struct spans words, unsigned traits, struct span source,
                                struct span output)
{
    (void)words, (void)traits, (void)source, (void)output;
    return true;
}

const struct program hipcc_program = {
    GCC_STYLE_PROGRAM,
    CLANG_PROGRAM,
    .compiler = &hipcc_compiler,
    .skip_name = "hipcc",
    .command_name = "hipcc",
    .wrapper = &hipcc_wrapper,
    .wrapper_names = STRINGS("hipcc", "amdclang"),
    .options = options,
    .modes = "-c or --genco",
    .languages = STRINGS("hip"),
    .object_source_extensions = STRINGS(".hip"),
    .usual_programs = usual_programs,
    .output_writer_varies = true,
    .may_use_output_name = hashes_command_line,
    .sample_options = STRINGS("--genco", "--offload-arch=gfx90a", "-o", "doctor.hsaco"),
    SAMPLE_SOURCE("doctor.hip", "#include <hip/hip_runtime.h>\n" SAMPLE_KERNEL),
};

/* Without a target hipcc asks the machine, and for an @FILE it may write a temporary file. */
static bool is_compile_for_named_target(struct spans command)
{
    bool compiles = false;
    bool has_target = getenv("HCC_AMDGPU_TARGET");
    for (size_t i = 0; i < command.count; i++) {
        struct span word = command.items[i];
        if (span_starts(word, span_of("@")))
            return false;
        if (span_is(word, "-c") || span_is(word, "--genco") || span_is(word, "--cuda-device-only"))
            compiles = true;
        if (span_starts(word, span_of("--offload-arch=")) ||
            span_starts(word, span_of("--amdgpu-target=")))
            has_target = true;
    }
    return compiles && has_target;
}

const struct program hipcc_wrapper = {
    .compiler = &hipcc_compiler,
    .skip_name = "hipcc",
    .driver = &hipcc_program,
    .is_worth_rehearsing = is_compile_for_named_target,
};
