#include "protocol/program.h"

#include "common/files.h"
#include "common/program_names.h"

#define X(NAME, name) &name##_program,
const struct program *const program_descriptors[] = {PROGRAM_COMPILERS(X) NULL};
#undef X

const struct program *program_with_file_name(struct span file_name)
{
    if (span_is(file_name, HIPCC_NAME))
        return &hipcc_wrapper;
    const char *name = program_name_of_file(file_name);
    for (const struct program *const *program = program_descriptors; name && *program; program++)
        if (strcmp((*program)->compiler->name, name) == 0)
            return *program;
    return NULL;
}

bool program_has_wrapper(const struct program *program, struct span file_name)
{
    for (const char *const *name = program->wrapper_names; name && *name; name++)
        if (span_starts(file_name, span_of(*name)))
            return true;
    return false;
}

const struct program *program_for_command(const char *word)
{
    struct span file_name = path_base(span_of(word));
    for (const struct program *const *program = program_descriptors; *program; program++)
        if (span_starts(file_name, span_of((*program)->compiler->name)) ||
            program_has_wrapper(*program, file_name))
            return *program;
    return program_with_file_name(file_name);
}

const char *program_command_name(const struct program *program)
{
    if (program->command_name)
        return program->command_name;
    return program->compiler->name;
}

const struct program *program_for_words(const struct program *program, char *const *words)
{
    const struct program *other = NULL;
    if (program->other_descriptor)
        other = program->other_descriptor(words);
    return other ? other : program;
}

bool program_output_name(char name[PATH_MAX], const char *pattern, struct span source)
{
    if (pattern[0] != '*')
        return path_format(name, "%s", pattern);
    struct span stem = path_without_extension(path_base(source));
    return path_format(name, "%.*s%s", SPAN_ARG(stem), pattern + 1);
}
