/* NVRTC, NVIDIA's library for compiling CUDA at run time. */
#include "protocol/compilers/cuda.h"

enum { TRAIT_DEBUG = TRAIT_DIRECTORY | TRAIT_TIMES | TRAIT_LINES };
enum { TRAIT_IR = TRAIT_DIRECTORY | TRAIT_COUNTS_LINES };

static const struct option_rule rules[] = {
    {"G", TRAIT_DEBUG | TRAIT_COUNTS_LINES},
    {"device-debug", TRAIT_DEBUG | TRAIT_COUNTS_LINES},
    {"lineinfo", TRAIT_DEBUG},
    {"generate-line-info", TRAIT_DEBUG},
    {"dlto", TRAIT_IR},
    {"dlink-time-opt", TRAIT_IR},
    {"gen-opt-lto", TRAIT_IR},
    {"optix-ir", TRAIT_IR},
    {"Xcudafe", TRAIT_NO_SNAPSHOT}, /* some front-end options change the layout of the log */
    {"pch", TRAIT_DROPPED},
    {"pch-dir", TRAIT_DROPPED | TRAIT_VALUE},
    {"pch-messages", TRAIT_DROPPED | TRAIT_VALUE},
    {"pch-verbose", TRAIT_DROPPED | TRAIT_VALUE},
    {"instantiate-templates-in-pch", TRAIT_DROPPED | TRAIT_VALUE},
    {"create-pch", TRAIT_BYPASS | TRAIT_ONE_PROCESS | TRAIT_VALUE},
    {"use-pch", TRAIT_BYPASS | TRAIT_ONE_PROCESS | TRAIT_VALUE},
    {"time", TRAIT_BYPASS | TRAIT_VALUE},
    {"fdevice-time-trace", TRAIT_BYPASS | TRAIT_VALUE},
    {0},
};

const struct compiler nvrtc_compiler = {
    .runner = &library_runner,
    .id = COMPILER_NVRTC,
    .name = "nvrtc",
    .title = "NVRTC",
    .targets = STRINGS("sm_", "compute_"),
    .target_option = "--gpu-architecture=",
    .sample_target = "sm_80",
    .sample_source = SAMPLE_KERNEL,
    .takes_tools = true,
    .has_toolkit_headers = true,
    .compiles = true,
    .always_reads_clock = true,
    .linker = &nvjitlink_compiler,
    .linkable_options = {STRINGS("-rdc=true", "--relocatable-device-code=true", "-dc",
                                 "--device-c"),
                         STRINGS("-dlto", "--dlink-time-opt")},
    .output_options = {[OUTPUT_LTOIR] = STRINGS("-dlto", "--dlink-time-opt"),
                       [OUTPUT_OPTIXIR] = STRINGS("--optix-ir", "-optix-ir")},
    .directory_options = STRINGS("-I", "--include-path"),
    .file_options = STRINGS("-include", "--pre-include"),
    .missing_header = STRINGS("cannot open source file", "could not open source file"),
    .library_setting = SETTING_NVRTC,
    .library_names = STRINGS("libnvrtc.so", "libnvrtc.so.[0-9][0-9]", "libnvrtc.so.11.2"),
    .opened_names = STRINGS("libnvrtc-builtins"),
    .wheel_folders = STRINGS("nvidia/cu[0-9]*", "nvidia/cuda_nvrtc"),
    CUDA_PLACES,
    .variables = STRINGS("NVRTC", "EDG_", NVVM_VARIABLES),
    .options_variable = "NVRTC_APPEND_FLAGS=",
    .rules = rules,
};
