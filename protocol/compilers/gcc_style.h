/* What the descriptions of GCC, Clang and Clang for HIP have in common. */
#ifndef PROTOCOL_COMPILERS_GCC_STYLE_H
#define PROTOCOL_COMPILERS_GCC_STYLE_H

#include "protocol/program.h"

/* The variables that are often set, and that the driver or a step reads. */
#define GCC_STYLE_VARIABLES                                                                       \
    LIBC_VARIABLES, "PATH=", "LIBRARY_PATH=", "CPATH=", "C_INCLUDE_PATH=", "CPLUS_INCLUDE_PATH=", \
        "COMPILER_PATH=", "SOURCE_DATE_EPOCH="

/* Clang looks for ROCm whatever the language is. */
#define CLANG_VARIABLES GCC_STYLE_VARIABLES, "ROCM_PATH=", "HIP_PATH=", "HIP_DEVICE_LIB_PATH="

/* The members of struct compiler that every such compiler has. */
#define GCC_STYLE_COMPILER                                                   \
    .runner = &program_runner, .targets = NO_STRINGS, .compiles = true,      \
    .directory_options = STRINGS("-I", "-isystem", "-iquote", "-idirafter"), \
    .file_options = STRINGS("-include", "-imacros"), .rules = gcc_style_rules

/* The members of struct program that every such program has. */
#define GCC_STYLE_PROGRAM                                                                        \
    .is_quiet = true, .styles_messages = true, .grammar = GRAMMAR_GCC, .expands_at_files = true, \
    .combines_modes = true, .usual_libraries = gcc_style_libraries,                              \
    .output_names = STRINGS("*.o"), .output_file_option = "-o", .depfile_option = "-MF",         \
    .depfile_target_option = "-MT"

/* The members of struct program for a compile of C or C++. */
#define HOST_PROGRAM                                                                               \
    .skip_name = "host", .modes = "-c", .languages = STRINGS("c", "c++"),                          \
    .object_source_extensions = STRINGS(".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP"), \
    .sample_options = STRINGS("-c"),                                                               \
    SAMPLE_SOURCE("doctor.c", "#include <stddef.h>\nsize_t size;\n")

/* The members of struct program that come from being Clang. An OpenMP target region is named after
 * the source's inode. */
#define CLANG_PROGRAM                                                                            \
    .unserved_variables = STRINGS("CCC_OVERRIDE_OPTIONS"), .is_safe_for_step = is_safe_for_llvm, \
    .configuration_extension = ".cfg", .depfile_layout = DEPFILE_LIKE_CLANG,                     \
    .replaces_output = true, .unrepeatable_texts = STRINGS("__omp_offloading_")

extern const struct option_rule gcc_style_rules[];
/* The libraries that the drivers and their steps are likely to search for. */
extern const char *const gcc_style_libraries[];
/* The options that are served for every such program, and for Clang in any language. */
extern const struct option_group gcc_style_options[];
extern const struct option_group clang_options[];

/* Says whether the value of an -mllvm is served. */
bool is_safe_for_llvm(struct span option);

#endif
