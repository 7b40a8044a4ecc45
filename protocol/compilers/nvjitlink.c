/* nvJitLink, NVIDIA's library for linking device code at run time. */
#include "protocol/compilers/cuda.h"

static const struct option_rule rules[] = {
    {"g", TRAIT_DIRECTORY},
    {"lineinfo", TRAIT_DIRECTORY},
    {0},
};

const struct compiler nvjitlink_compiler = {
    .runner = &library_runner,
    .id = COMPILER_NVJITLINK,
    .name = "nvjitlink",
    .title = "nvJitLink",
    .targets = NO_STRINGS,
    .target_option = "-arch=",
    .sample_target = "sm_80",
    .sample_source = SAMPLE_KERNEL,
    .linker = &nvjitlink_compiler,
    .lto_option = STRINGS("-lto"),
    .output_options = {[OUTPUT_PTX] = STRINGS("-ptx")},
    .library_setting = SETTING_NVJITLINK,
    .library_names = STRINGS("libnvJitLink.so", "libnvJitLink.so.[0-9][0-9]"),
    .opened_names = NO_STRINGS,
    .wheel_folders = STRINGS("nvidia/cu[0-9]*", "nvidia/nvjitlink"),
    CUDA_PLACES,
    .variables = STRINGS("NVJITLINK", "NVLINK_", NVVM_VARIABLES),
    .rules = rules,
};
