/* hiprtc, AMD's library for compiling and linking HIP at run time. hiprtc is built on Clang. */
#include "protocol/compiler.h"

enum {
    SAFE = 0, /* the option puts no path, command line or source offset in the output */
    DEBUGS = TRAIT_DIRECTORY | TRAIT_LINES | TRAIT_NO_SNAPSHOT,
    UNLISTED = DEBUGS | TRAIT_TIMES | TRAIT_UNVETTED,
};

/* Clang has thousands of options, so the table lists only options whose effects are known, and
 * every other option is UNLISTED. The worker's trace catches an unlisted option that writes a file.
 * The word after -Xclang or -mllvm is looked up like an option. */
// clang-format off
static const struct option_rule rules[] = {
    /* The preprocessor. */
    {"D", TRAIT_VALUE}, {"D*", SAFE}, {"U", TRAIT_VALUE}, {"U*", SAFE}, {"I", TRAIT_VALUE},
    {"I*", SAFE}, {"define-macro", TRAIT_VALUE}, {"undefine-macro", TRAIT_VALUE},
    {"include", TRAIT_VALUE}, {"isystem", TRAIT_VALUE}, {"isystem*", SAFE}, {"iquote", TRAIT_VALUE},
    {"iquote*", SAFE}, {"idirafter", TRAIT_VALUE}, {"idirafter*", SAFE}, {"nostdinc", SAFE},
    {"nostdinc++", SAFE}, {"nogpuinc", SAFE},

    /* The target and the language. */
    {"offload-arch", SAFE}, {"gpu-architecture", SAFE}, {"cuid", SAFE}, {"std", TRAIT_VALUE},
    {"gpu-max-threads-per-block", SAFE}, {"mcode-object-version", SAFE}, {"mcumode", SAFE},
    {"mno-cumode", SAFE}, {"mwavefrontsize64", SAFE}, {"mno-wavefrontsize64", SAFE},
    {"mxnack", SAFE}, {"mno-xnack", SAFE}, {"mprintf-kind", SAFE}, {"fno-gpu-rdc", SAFE},
    {"fno-exceptions", SAFE}, {"fno-rtti", SAFE}, {"fno-strict-aliasing", SAFE}, {"fwrapv", SAFE},
    {"fconstexpr-depth", SAFE}, {"fconstexpr-steps", SAFE}, {"ftemplate-depth", SAFE},
    {"fbracket-depth", SAFE}, {"fno-offload-uniform-block", SAFE}, {"hip-pch", SAFE},

    /* Optimisation and floating point. */
    {"O0", SAFE}, {"O1", SAFE}, {"O2", SAFE}, {"O3", SAFE}, {"Os", SAFE}, {"Oz", SAFE},
    {"Ofast", SAFE}, {"ffast-math", SAFE}, {"fno-fast-math", SAFE}, {"ffp-contract", SAFE},
    {"ffinite-math-only", SAFE}, {"fno-math-errno", SAFE}, {"fno-signed-zeros", SAFE},
    {"funsafe-math-optimizations", SAFE}, {"fdenormal-fp-math", SAFE},
    {"fgpu-flush-denormals-to-zero", SAFE}, {"fno-gpu-flush-denormals-to-zero", SAFE},
    {"fcuda-flush-denormals-to-zero", SAFE}, {"fgpu-approx-transcendentals", SAFE},
    {"fhip-fp32-correctly-rounded-divide-sqrt", SAFE},
    {"fno-hip-fp32-correctly-rounded-divide-sqrt", SAFE}, {"munsafe-fp-atomics", SAFE},
    {"mno-unsafe-fp-atomics", SAFE}, {"funroll-loops", SAFE}, {"fno-unroll-loops", SAFE},
    {"fno-slp-vectorize", SAFE}, {"fno-vectorize", SAFE}, {"fno-inline", SAFE},
    {"mllvm", SAFE}, {"amdgpu-early-inline-all", SAFE}, {"amdgpu-function-calls", SAFE},
    {"amdgpu-kernarg-preload-count", SAFE}, {"amdgpu-spill-vgpr-to-agpr", SAFE},
    {"inline-threshold", SAFE}, {"unroll-threshold", SAFE},

    /* Warnings. No warning shows a path, but some depend on offsets in the source. */
    {"w", SAFE}, {"Wall", SAFE}, {"Wextra", SAFE}, {"Wno-*", SAFE}, {"Werror=*", TRAIT_NO_SNAPSHOT},
    {"Werror", SAFE}, {"Wa,*", UNLISTED}, {"Wl,*", UNLISTED}, {"Wp,*", UNLISTED},
    {"W*", TRAIT_NO_SNAPSHOT}, {"pedantic", TRAIT_NO_SNAPSHOT}, {"ferror-limit", SAFE},

    /* Bitcode has offsets in the source, and debug information has the source's checksum.
     * Remarks turn on line tables. */
    {"fgpu-rdc", TRAIT_NO_SNAPSHOT}, {"g", DEBUGS}, {"g0", DEBUGS}, {"g1", DEBUGS}, {"g2", DEBUGS},
    {"g3", DEBUGS}, {"ggdb*", DEBUGS}, {"gdwarf*", DEBUGS}, {"gline-tables-only", DEBUGS},
    {"Rpass*", DEBUGS}, {"fdebug-compilation-dir", SAFE},

    /* Options that use the caller's files, the clock or this node's processor. */
    {"save-temps", UNLISTED | TRAIT_BYPASS}, {"include-pch", UNLISTED | TRAIT_BYPASS},
    {"ftime-*", UNLISTED | TRAIT_BYPASS}, {"time-passes", UNLISTED | TRAIT_BYPASS},
    {"march=native", UNLISTED | TRAIT_BYPASS}, {"mcpu=native", UNLISTED | TRAIT_BYPASS},
    {"mtune=native", UNLISTED | TRAIT_BYPASS},

    /* NVRTC's options, which the source tools translate, and hiprtc refuses or ignores. */
    {"arch", TRAIT_VALUE}, {"include-path", TRAIT_VALUE}, {"pre-include", TRAIT_VALUE},
    {"use_fast_math", SAFE}, {"ftz", SAFE}, {"prec-div", SAFE}, {"prec-sqrt", SAFE}, {"fmad", SAFE},
    {"rdc", SAFE}, {"relocatable-device-code", SAFE}, {"dc", SAFE}, {"dlto", SAFE},
    {"default-device", SAFE}, {"device-as-default-execution-space", SAFE}, {"lineinfo", SAFE},
    {"disable-warnings", SAFE}, {"maxrregcount", SAFE}, {"restrict", SAFE}, {"minimal", SAFE},
    {"extra-device-vectorization", SAFE}, {"device-int128", SAFE}, {"diag-suppress", SAFE},
    {0},
};
// clang-format on

const struct compiler hiprtc_compiler = {
    .runner = &library_runner,
    .id = COMPILER_HIPRTC,
    .name = "hiprtc",
    .title = "hiprtc",
    .targets = STRINGS("gfx"),
    .target_option = "--offload-arch=",
    .sample_target = "gfx90a",
    .sample_source = SAMPLE_KERNEL,
    .takes_tools = true,
    .shuffles_expressions = true,
    .declarations_keep_name = true,
    .compiles = true,
    .names_types_by_file = true,
    .linker = &hiprtc_compiler,
    .linkable_options = {STRINGS("-fgpu-rdc"), STRINGS("-fgpu-rdc")},
    .output_options = {[OUTPUT_BITCODE] = STRINGS("-fgpu-rdc")},
    .directory_options = STRINGS("-I", "-isystem", "-iquote", "-idirafter"),
    .file_options = STRINGS("-include"),
    .missing_header = STRINGS("' file not found"),
    .library_setting = SETTING_HIPRTC,
    .library_names = STRINGS("libhiprtc.so", "libhiprtc.so.[0-9]"),
    .opened_names = STRINGS("libamd_comgr"),
    .home_variables = STRINGS("ROCM_PATH", "HIP_PATH", "ROCM_HOME"),
    .wheel_folders = STRINGS("_rocm_sdk_core"),
    .usual_homes = STRINGS("opt/rocm/", "opt/rocm-*/", "usr/"),
    .driver = "hipcc",
    /* HIP_VISIBLE_DEVICES and similar variables are left out: each rank has different values. */
    .variables = STRINGS(
        "HIPRTC_", "AMD_COMGR_",
        "ROCM_PATH=", "HIP_PATH=", "HIP_DEVICE_LIB_PATH=", "HIP_ALWAYS_USE_", "GPU_ENABLE_W",
        "LLVM_PATH=", "LLVM_OVERRIDE_PRODUCER=", "CPATH=", "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH=",
        "COMPILER_PATH=", "CONDA_BUILD_SYSROOT=", "CLANG_", "LLD_", "SOURCE_DATE_EPOCH="),
    .options_variable = "HIPRTC_COMPILE_OPTIONS_APPEND=",
    .rules = rules,
    .unlisted_traits = UNLISTED,
    .unvetted_variables = STRINGS("AMD_COMGR_DRIVER_", "AMD_COMGR_EMIT_", "AMD_COMGR_REDIRECT_",
                                  "AMD_COMGR_SAVE_", "AMD_COMGR_TIME_"),
};
