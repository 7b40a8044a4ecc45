/* nvcc's descriptor. warmjit serves the compile of one source to a cubin, PTX, a fatbin, an
 * object or a shared library. nvcc.c has the part of the description that every compiler has. */
#include "common/paths.h"
#include "protocol/compilers/gcc_style.h"

/* clang-format off */
static const struct option_group options[] = {
    FLAG_OPTIONS(ROLE_MODE, "cubin ptx fatbin"),
    FLAG_OPTIONS(ROLE_OBJECT_MODE, "c compile dc device-c dw device-w"),
    FLAG_OPTIONS(ROLE_LIBRARY_MODE, "shared"),
    FLAG_OPTIONS(ROLE_QUERY,
        "E preprocess M generate-dependencies MM generate-nonsystem-dependencies dryrun"),
    FLAG_OPTIONS(ROLE_WANTS_DEPFILE,
        "MD generate-dependencies-with-compile MMD generate-nonsystem-dependencies-with-compile"),
    VALUE_OPTIONS(ROLE_OUTPUT, "o output-file"),
    VALUE_OPTIONS(ROLE_DEPFILE, "MF dependency-output"),
    VALUE_OPTIONS(ROLE_DEPFILE_TARGET, "MT dependency-target-name"),
    VALUE_OPTIONS(ROLE_OPTIONS_FILE, "optf options-file"),
    FLAG_OPTIONS(ROLE_FORWARDS_UNKNOWN, "forward-unknown-to-host-compiler forward-unknown-opts"),
    VALUE_OPTIONS(ROLE_FORWARDED,
        "Xcompiler compiler-options Xptxas ptxas-options Xcudafe Xcicc Xfatbin"),
    VALUE_OPTIONS(ROLE_TARGET, "arch gpu-architecture code gpu-code gencode generate-code"),
    VALUE_OPTIONS(ROLE_LANGUAGE, "x"),
    VALUE_OPTIONS(ROLE_STEP, "ccbin compiler-bindir"),
    VALUE_OPTIONS(ROLE_PATH, "I include-path isystem system-include include pre-include"),
    VALUE_OPTIONS(ROLE_PLAIN,
        "D define-macro U undefine-macro O optimize std m machine"
        " ldir libdevice-directory target-dir target-directory rdc relocatable-device-code"
        " e entries maxrregcount ftz prec-div prec-sqrt fmad default-stream Werror dopt"
        " Ofc Ofast-compile opt-info optimization-info ftemplate-backtrace-limit ftemplate-depth"
        " t threads split-compile split-compile-extended diag-error diag-suppress diag-warn"
        " brief-diag brief-diagnostics jtd jump-table-density device-stack-protector compress-mode"
        " frandom-seed sanitize static-global-template-stub device-entity-has-hidden-visibility"),
    VALUE_OPTIONS(ROLE_LINKER,
        "l library L library-path cudart cudadevrt Xlinker linker-options Xnvlink nvlink-options"),
    FLAG_OPTIONS(ROLE_PLAIN,
        "MP generate-dependency-targets g debug G device-debug lineinfo generate-line-info"
        " dlto dlink-time-opt lto gen-opt-lto m64 noeh no-exceptions use_fast_math"
        " expt-relaxed-constexpr extended-lambda expt-extended-lambda allow-unsupported-compiler"
        " nohdinitlist no-host-device-initializer-list nohdmoveforward no-host-device-move-forward"
        " extra-device-vectorization w disable-warnings keep-device-functions restrict"
        " src-in-ptx source-in-ptx res-usage resource-usage ewp extensible-whole-program"
        " no-compress Wreorder Wdefault-stream-launch Wmissing-launch-bounds"
        " Wext-lambda-captures-this Wno-deprecated-declarations Wno-deprecated-gpu-targets"
        " err-no display-error-number no-err-no no-display-error-number reloc-ptx relocatable-ptx"
        " forward-unknown-to-host-linker"),
    /* Listed so that they are not read as -l with a library's name. */
    FLAG_OPTIONS(ROLE_UNKNOWN, "lib link ltoir"),
    {0},
};

static const struct joined_option joined_options[] = {
    {"D", NULL}, {"I", NULL}, {"U", NULL}, {"L", NULL}, {"O", NULL}, {"l", NULL},
    {"t", "0123456789"}, {"isystem", "/"}, {0},
};

static const char *const unsafe_step_texts[] = {
    /* The output depends on the machine, the command line, the times of files or chance. */
    "native", "record-command-line", "record-gcc-switches", "include-pch", "-fmodule", "=uuid",
    /* A step writes more files. The worker would notice that too, but only after the compile. */
    "save-temps", "coverage", "-fprofile", "split-dwarf", "-fdump", "-fstack-usage", "-ftime-",
    "-MD", "-MMD", "-MF",
    /* A step, or the shell that starts it, takes orders from elsewhere. */
    "-fplugin", "@", "options-file", "-optf", ";", "|", "&", "<", ">", "~",
    NULL,
};
/* clang-format on */

static const char *const *usual_programs(struct span host_compiler)
{
    static const char *const for_default[] = {"gcc", "as", "rm", NULL};
    static const char *const for_gcc[] = {"as", "rm", NULL};
    /* Clang looks for a CUDA toolkit whenever it starts. */
    static const char *const for_clang[] = {"ptxas", "rm", NULL};
    if (!host_compiler.size)
        return for_default;
    if (span_contains(host_compiler, "clang"))
        return for_clang;
    return for_gcc;
}

static bool is_safe_for_step(struct span text)
{
    for (const char *const *unsafe = unsafe_step_texts; *unsafe; unsafe++)
        if (span_contains(text, *unsafe))
            return false;
    return true;
}

static bool is_host_compiler_option(struct span word)
{
    if (span_starts(word, span_of("-fdevice-"))) /* nvcc keeps such an option for itself */
        return false;
    return span_starts(word, span_of("-f")) || span_starts(word, span_of("-W")) ||
           span_starts(word, span_of("-m")) || span_starts(word, span_of("-g")) ||
           span_is(word, "-pthread") || span_is(word, "-pedantic");
}

/* From release 13, ptxas puts its command line in a cubin's debug information. ptxas writes the
 * caller's output itself only under -cubin. */
static bool may_use_output_name(struct spans words, unsigned traits, struct span source,
                                struct span output)
{
    char usual[PATH_MAX];
    if (!(traits & TRAIT_DIRECTORY) ||
        (program_output_name(usual, "*.cubin", source) && span_is(path_base(output), usual)))
        return false;
    for (size_t i = 0; i < words.count; i++)
        if (span_is(words.items[i], "-cubin") || span_is(words.items[i], "--cubin"))
            return true;
    return false;
}

const struct program nvcc_program = {
    .compiler = &nvcc_compiler,
    .options = options,
    .joined_options = joined_options,
    .source_extension = ".cu",
    .modes = "-cubin, -ptx, -fatbin, -c, -dc or -shared",
    /* For any other input, such as PTX, nvcc makes an object's module id from the output's path. */
    .object_source_extensions = STRINGS(".cu", ".c", ".cc", ".cpp", ".cxx"),
    .options_variables = STRINGS("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"),
    .usual_programs = usual_programs,
    .usual_libraries = gcc_style_libraries,
    .step_variable = "NVCC_CCBIN",
    .uses_shell = true,
    .is_safe_for_step = is_safe_for_step,
    .step_forwarders = STRINGS("-Xcompiler", "--compiler-options"),
    .is_step_option = is_host_compiler_option,
    .output_names = STRINGS("*.o", "*.cubin", "*.ptx", "*.fatbin"),
    .output_directory_option = "--output-directory=",
    .output_file_option = "--output-file=",
    .depfile_option = "--dependency-output=",
    .depfile_target_option = "--dependency-target-name=",
    .may_use_output_name = may_use_output_name,
    .tracks_paths = true,
    .sample_options = STRINGS("-cubin"),
    SAMPLE_SOURCE("doctor.cu", SAMPLE_KERNEL),
};
