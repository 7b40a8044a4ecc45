#include "client/program/request.h"

#include <stdlib.h>

#include "client/lib/builder.h"
#include "client/program/scratch.h"
#include "client/program/text.h"
#include "common/files.h"

static bool copy_into_request(wj_request *request, const char *text, struct span *out)
{
    return arena_join(request->arena, JOINED(span_of(text)), out);
}

/* Gives `request`, which has the source already, the command's paths and options. */
static bool describe_command(wj_request *request, const char *executable,
                             const struct program_command *command, struct error *error)
{
    struct request *fields = &request->fields;
    char real_executable[PATH_MAX];
    char real_name[PATH_MAX];
    if (!realpath(executable, real_executable) || !realpath(command->source.data, real_name))
        return error_errno(error, ERROR_HANDBACK, "cannot find %s or %s", executable,
                           command->source.data);
    if (command->program->uses_shell && strpbrk(real_name, "$`\"\\\n"))
        return error_set(error, ERROR_HANDBACK, "a shell would expand %s", real_name);
    fields->toolchain.compiler = command->program->compiler;
    for (size_t i = 0; i < command->options.count; i++)
        wj_request_add_option(request, command->options.items[i].data);
    if (request->status != WJ_OK || wj_request_set_library(request, real_executable) != WJ_OK ||
        !copy_into_request(request, executable, &fields->command) ||
        !copy_into_request(request, real_name, &fields->real_name))
        return error_set(error, ERROR_HANDBACK, "out of memory");
    return true;
}

bool program_request_build(struct program_request *built, const char *executable,
                           const struct program_command *command, bool exact_names,
                           struct error *error)
{
    built->request = NULL;
    built->scratch[0] = '\0';
    struct buffer source = {0};
    bool has_source = text_read_file(command->source.data, &source, error);
    if (has_source)
        built->request = wj_request_new(command->source.data, buffer_span(&source).data);
    buffer_free(&source);
    if (!has_source)
        return false;
    if (!built->request)
        return error_set(error, ERROR_HANDBACK, "out of memory");
    if (!describe_command(built->request, executable, command, error))
        return false;
    if (command->program->hides_scratch_directories && !exact_names)
        scratch_hide_directory(&built->request->fields, built->request->arena, command,
                               built->scratch);
    return true;
}

bool program_request_add_variable(struct program_request *built, const char *entry)
{
    return arena_add(built->request->arena, &built->request->fields.toolchain.environment,
                     span_of(entry));
}

wj_request *program_request_sample(const struct program *program, const char *executable)
{
    char name[PATH_MAX];
    char absolute[PATH_MAX];
    path_format(name, SCRATCH_DIRECTORY "doctor%s", program->source_extension);
    wj_request *request = wj_request_new(name, program->compiler->sample_source);
    if (!request)
        return NULL;
    for (const char *const *option = program->sample_options; *option; option++)
        wj_request_add_option(request, *option);
    if (path_absolute(absolute, executable))
        executable = absolute;
    wj_request_set_library(request, executable);
    request->fields.toolchain.compiler = program->compiler;
    request->fields.command = request->fields.toolchain.library;
    request->fields.real_name = request->fields.name;
    return request;
}
