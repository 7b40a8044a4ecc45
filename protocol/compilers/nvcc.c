/* nvcc, NVIDIA's compiler driver. nvcc_program.c has the descriptor of nvcc's command line. */
#include "protocol/compilers/cuda.h"

enum { TRAIT_LINE_INFO = TRAIT_TIMES | TRAIT_LINES };
enum { TRAIT_DEBUG = TRAIT_LINE_INFO | TRAIT_DIRECTORY };
enum { TRAIT_LTO = TRAIT_DIRECTORY | TRAIT_RELOCATABLE };

/* The rules cover nvcc's own options, and options that nvcc forwards to ptxas or the host compiler.
 */
static const struct option_rule rules[] = {
    {"lineinfo", TRAIT_LINE_INFO},
    {"generate-line-info", TRAIT_LINE_INFO},
    {"opt-info", TRAIT_LINE_INFO},
    {"optimization-info", TRAIT_LINE_INFO},
    {"G", TRAIT_DEBUG},
    {"device-debug", TRAIT_DEBUG},
    {"debug", TRAIT_DEBUG},
    {"flto*", TRAIT_DIRECTORY},
    {"dlto", TRAIT_LTO},
    {"dlink-time-opt", TRAIT_LTO},
    {"lto", TRAIT_LTO},
    {"gen-opt-lto", TRAIT_LTO},
    {"dc", TRAIT_RELOCATABLE},
    {"device-c", TRAIT_RELOCATABLE},
    {"rdc", TRAIT_RELOCATABLE},
    {"relocatable-device-code", TRAIT_RELOCATABLE},
    {"frandom-seed", TRAIT_SEEDED},
    /* Any other option that starts with g may ask a step for debug information. */
    {"gencode", 0},
    {"generate-*", 0},
    {"gpu-*", 0},
    {"g0", 0},
    {"g*", TRAIT_DEBUG},
    {0},
};

/* A target such as lto_90 asks for LTO IR, as -dlto does. */
static const struct option_rule value_rules[] = {{"lto_*", TRAIT_LTO}, {0}};

const struct compiler nvcc_compiler = {
    .runner = &program_runner,
    .id = COMPILER_NVCC,
    .name = "nvcc",
    .title = "nvcc",
    .targets = NO_STRINGS,
    .compiles = true,
    .hashes_source_path = true,
    .directory_options = STRINGS("-I", "--include-path", "-isystem", "--system-include"),
    .file_options = STRINGS("-include", "--pre-include"),
    .library_setting = SETTING_NVCC,
    CUDA_PLACES,
    /* The variables that are often set, and the variables that libc reads unseen by the tracer. A
     * result lists any other variable that was read, and a caller that has set such a variable
     * asks again. */
    .variables = STRINGS(LIBC_VARIABLES, "PATH=", "LIBRARY_PATH=", "CPATH=", "C_INCLUDE_PATH=",
                         "CPLUS_INCLUDE_PATH=", "COMPILER_PATH=", "GCC_", "NVCC_",
                         "SOURCE_DATE_EPOCH=", "CCACHE_COMPILER=", "CCACHE_PATH="),
    .rules = rules,
    .value_rules = value_rules,
};
