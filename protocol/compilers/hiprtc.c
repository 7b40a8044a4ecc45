#include "protocol/compiler.h"

/* Clang has more options that write files than a list could hold. The worker's trace
 * catches those. */
static const struct option_rule rules[] = {
    {"gpu-*", 0},
    {"g*", TRAIT_DIRECTORY | TRAIT_LINES | TRAIT_NO_SNAPSHOT},
    {"fgpu-rdc", TRAIT_NO_SNAPSHOT},
    {"Rpass*", TRAIT_DIRECTORY | TRAIT_NO_SNAPSHOT}, /* remarks turn on line tables */
    {"fcoverage*", TRAIT_DIRECTORY | TRAIT_NO_SNAPSHOT},
    {"fprofile*", TRAIT_DIRECTORY | TRAIT_NO_SNAPSHOT},
    {"save-temps", TRAIT_BYPASS},
    {"ftime-*", TRAIT_BYPASS},
    {"include-pch", TRAIT_BYPASS},
    {0},
};

const struct compiler hiprtc_compiler = {
    .id = COMPILER_HIPRTC,
    .name = "hiprtc",
    .title = "hiprtc",
    .targets = STRINGS("gfx"),
    .target_option = "--offload-arch=",
    .sample_target = "gfx90a",
    .sample_source = SAMPLE_KERNEL,
    .takes_tools = true,
    .shuffles_expressions = true,
    .compiles = true,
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
    /* Not HIP_VISIBLE_DEVICES and its kin, which differ from rank to rank. */
    .variables = STRINGS(
        "HIPRTC_", "AMD_COMGR_",
        "ROCM_PATH=", "HIP_PATH=", "HIP_DEVICE_LIB_PATH=", "HIP_ALWAYS_USE_", "GPU_ENABLE_W",
        "LLVM_PATH=", "LLVM_OVERRIDE_PRODUCER=", "CPATH=", "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH=",
        "COMPILER_PATH=", "CONDA_BUILD_SYSROOT=", "CLANG_", "LLD_", "SOURCE_DATE_EPOCH="),
    .options_variable = "HIPRTC_COMPILE_OPTIONS_APPEND=",
    .rules = rules,
};
