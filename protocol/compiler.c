#include "protocol/compiler.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

enum { TRAIT_DEBUG = TRAIT_DIRECTORY | TRAIT_TIMES | TRAIT_LINES };

static const struct option_rule nvrtc_rules[] = {
    {"G", TRAIT_DEBUG},
    {"device-debug", TRAIT_DEBUG},
    {"lineinfo", TRAIT_DEBUG},
    {"generate-line-info", TRAIT_DEBUG},
    {"dlto", TRAIT_DIRECTORY},
    {"dlink-time-opt", TRAIT_DIRECTORY},
    {"gen-opt-lto", TRAIT_DIRECTORY},
    {"optix-ir", TRAIT_DIRECTORY},
    {"pch", TRAIT_DROPPED},
    {"pch-dir", TRAIT_DROPPED | TRAIT_VALUE},
    {"pch-messages", TRAIT_DROPPED | TRAIT_VALUE},
    {"pch-verbose", TRAIT_DROPPED | TRAIT_VALUE},
    {"instantiate-templates-in-pch", TRAIT_DROPPED | TRAIT_VALUE},
    {"create-pch", TRAIT_BYPASS | TRAIT_VALUE},
    {"use-pch", TRAIT_BYPASS | TRAIT_VALUE},
    {"time", TRAIT_BYPASS | TRAIT_VALUE},
    {"fdevice-time-trace", TRAIT_BYPASS | TRAIT_VALUE},
    {0},
};

static const struct option_rule nvjitlink_rules[] = {
    {"g", TRAIT_DIRECTORY},
    {"lineinfo", TRAIT_DIRECTORY},
    {0},
};

/* Clang has more options that write files than a list could hold. The worker's trace
 * catches those. */
static const struct option_rule hiprtc_rules[] = {
    {"gpu-*", 0},
    {"g*", TRAIT_DIRECTORY | TRAIT_LINES | TRAIT_NO_PCH},
    {"fgpu-rdc", TRAIT_NO_PCH},
    {"Rpass*", TRAIT_DIRECTORY}, /* remarks turn on line tables */
    {"fcoverage*", TRAIT_DIRECTORY},
    {"fprofile*", TRAIT_DIRECTORY},
    {"save-temps", TRAIT_BYPASS},
    {"ftime-*", TRAIT_BYPASS},
    {"include-pch", TRAIT_BYPASS},
    {0},
};

#define CUDA_PLACES                                                                   \
    .home_variables = LIST("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"),                    \
    .usual_homes = LIST("usr/local/cuda/", "opt/cuda/", "usr/local/cuda-*/", "usr/"), \
    .driver = "nvcc"

/* Seen by tracing getenv() in 12.9, 13.0 and 13.4. Some are read as the library loads. */
#define NVVM_VARIABLES \
    "NVVM_", "NV_NVVM_", "LIBNVVM_", "LLVM_OVERRIDE_PRODUCER=", "DUMP_KNOBS_TO_FILE="

const struct compiler compilers[COMPILER_COUNT] = {
    [COMPILER_NVRTC] =
        {
            .id = COMPILER_NVRTC,
            .name = "nvrtc",
            .title = "NVRTC",
            .targets = LIST("sm_", "compute_"),
            .target_option = "--gpu-architecture=",
            .compiles = true,
            .linker = COMPILER_NVJITLINK,
            .linkable_options = {LIST("-rdc=true", "--relocatable-device-code=true", "-dc",
                                      "--device-c"),
                                 LIST("-dlto", "--dlink-time-opt")},
            .output_options = {[OUTPUT_LTOIR] = LIST("-dlto", "--dlink-time-opt"),
                               [OUTPUT_OPTIXIR] = LIST("--optix-ir", "-optix-ir")},
            .library_setting = SETTING_NVRTC,
            .library_names = LIST("libnvrtc.so", "libnvrtc.so.[0-9][0-9]", "libnvrtc.so.11.2"),
            .opened_names = LIST("libnvrtc-builtins"),
            .wheel_folders = LIST("nvidia/cu[0-9]*", "nvidia/cuda_nvrtc"),
            CUDA_PLACES,
            .variables = LIST("NVRTC", "EDG_", NVVM_VARIABLES),
            .options_variable = "NVRTC_APPEND_FLAGS=",
            .rules = nvrtc_rules,
        },
    [COMPILER_NVJITLINK] =
        {
            .id = COMPILER_NVJITLINK,
            .name = "nvjitlink",
            .title = "nvJitLink",
            .targets = (const char *const[]){NULL},
            .target_option = "-arch=",
            .linker = COMPILER_NVJITLINK,
            .lto_option = LIST("-lto"),
            .output_options = {[OUTPUT_PTX] = LIST("-ptx")},
            .library_setting = SETTING_NVJITLINK,
            .library_names = LIST("libnvJitLink.so", "libnvJitLink.so.[0-9][0-9]"),
            .opened_names = (const char *const[]){NULL},
            .wheel_folders = LIST("nvidia/cu[0-9]*", "nvidia/nvjitlink"),
            CUDA_PLACES,
            .variables = LIST("NVJITLINK", "NVLINK_", NVVM_VARIABLES),
            .rules = nvjitlink_rules,
        },
    [COMPILER_HIPRTC] =
        {
            .id = COMPILER_HIPRTC,
            .name = "hiprtc",
            .title = "hiprtc",
            .targets = LIST("gfx"),
            .target_option = "--offload-arch=",
            .compiles = true,
            .linker = COMPILER_HIPRTC,
            .linkable_options = {LIST("-fgpu-rdc"), LIST("-fgpu-rdc")},
            .output_options = {[OUTPUT_BITCODE] = LIST("-fgpu-rdc")},
            .library_setting = SETTING_HIPRTC,
            .library_names = LIST("libhiprtc.so", "libhiprtc.so.[0-9]"),
            .opened_names = LIST("libamd_comgr"),
            .home_variables = LIST("ROCM_PATH", "HIP_PATH", "ROCM_HOME"),
            .wheel_folders = LIST("_rocm_sdk_core"),
            .usual_homes = LIST("opt/rocm/", "opt/rocm-*/", "usr/"),
            .driver = "hipcc",
            /* Not HIP_VISIBLE_DEVICES and its kin, which differ from rank to rank. */
            .variables = LIST("HIPRTC_", "AMD_COMGR_",
                              "ROCM_PATH=", "HIP_PATH=", "HIP_DEVICE_LIB_PATH=", "HIP_ALWAYS_USE_",
                              "GPU_ENABLE_W", "LLVM_PATH=", "LLVM_OVERRIDE_PRODUCER=", "CPATH=",
                              "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH=", "COMPILER_PATH=",
                              "CONDA_BUILD_SYSROOT=", "CLANG_", "LLD_", "SOURCE_DATE_EPOCH="),
            .options_variable = "HIPRTC_COMPILE_OPTIONS_APPEND=",
            .rules = hiprtc_rules,
        },
};

const struct compiler *compiler_named(struct span name)
{
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (span_is(name, compilers[i].name))
            return &compilers[i];
    return NULL;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text[0] == **prefixes && strncmp(text, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

const struct compiler *compiler_for_target(const char *target)
{
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (starts_with_any(target, compilers[i].targets))
            return &compilers[i];
    return NULL;
}

bool compiler_reads_variable(const struct compiler *compiler, const char *entry)
{
    return starts_with_any(entry, compiler->variables);
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static bool matches(struct span name, struct span pattern)
{
    struct span stem = {pattern.data, pattern.size - 1};
    return pattern.data[stem.size] == '*' ? span_starts(name, stem) : span_equal(name, pattern);
}

/* Sets `bare` if no value is attached to the option. */
static unsigned traits_of(const struct compiler *compiler, struct span option, bool *bare)
{
    size_t start = 0;
    while (start < option.size && is_blank(option.data[start]))
        start++;
    if (start == option.size || option.data[start] != '-')
        return 0;
    while (start < option.size && option.data[start] == '-')
        start++;
    size_t end = start;
    while (end < option.size && option.data[end] != '=' && !is_blank(option.data[end]))
        end++;
    *bare = end == option.size;
    struct span name = {option.data + start, end - start};
    for (const struct option_rule *rule = compiler->rules; name.size && rule->name; rule++)
        if (rule->name[0] == name.data[0] && matches(name, span_of(rule->name)))
            return rule->traits;
    return 0;
}

unsigned compiler_option_traits(const struct compiler *compiler, struct spans options, size_t index,
                                size_t *width)
{
    bool bare = false;
    unsigned traits = traits_of(compiler, options.items[index], &bare);
    *width = (traits & TRAIT_VALUE) && bare && index + 1 < options.count ? 2 : 1;
    return traits;
}

static unsigned traits_of_words(const struct compiler *compiler, struct span words)
{
    unsigned traits = 0;
    for (size_t i = 0; i < words.size; i++)
        if (!is_blank(words.data[i]) && (i == 0 || is_blank(words.data[i - 1])))
            traits |= traits_of(compiler, span_from(words, i), &(bool){0});
    /* An option cannot be dropped from a variable. */
    return traits & TRAIT_DROPPED ? traits | TRAIT_BYPASS : traits;
}

unsigned compiler_traits(const struct compiler *compiler, struct spans options,
                         struct spans environment)
{
    unsigned traits = 0;
    for (size_t i = 0, width; i < options.count; i += width)
        traits |= compiler_option_traits(compiler, options, i, &width);
    struct span variable = span_of(compiler->options_variable);
    for (size_t i = 0; i < environment.count && variable.size; i++)
        if (span_starts(environment.items[i], variable))
            traits |= traits_of_words(compiler, span_from(environment.items[i], variable.size));
    return traits;
}
