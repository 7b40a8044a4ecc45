#include "client/program/request.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/builder.h"
#include "client/program/scratch.h"
#include "common/files.h"

bool nvcc_find(const char *name, bool (*is_passed)(const char *path), char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return path_format(path, "%s", name) && access(path, X_OK) == 0;
    for (struct span rest = span_of(getenv("PATH")); rest.size;) {
        struct span directory = span_cut(&rest, ':');
        struct stat status;
        while (directory.size > 1 && directory.data[directory.size - 1] == '/')
            directory.size--;
        if (path_format(path, "%.*s/%s", SPAN_ARG(directory.size ? directory : span_of(".")),
                        name) &&
            stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0 &&
            !(is_passed && is_passed(path)))
            return true;
    }
    errno = ENOENT;
    return false;
}

static bool keep(wj_request *request, const char *text, struct span *out)
{
    return arena_join(request->arena, JOINED(span_of(text)), out);
}

static bool fill(struct nvcc_request *made, const char *program, const struct nvcc_command *command,
                 bool exact_names, struct error *error)
{
    wj_request *request = made->request;
    struct request *fields = &request->fields;
    char real_program[PATH_MAX];
    char real_name[PATH_MAX];
    if (!realpath(program, real_program) || !realpath(command->source.data, real_name))
        return error_errno(error, ERROR_HANDBACK, "cannot find %s or %s", program,
                           command->source.data);
    if (strpbrk(real_name, "$`\"\\\n"))
        return error_set(error, ERROR_HANDBACK, "a shell would expand %s", real_name);
    fields->toolchain.compiler = &nvcc_compiler;
    for (size_t i = 0; i < command->options.count; i++)
        wj_request_add_option(request, command->options.items[i].data);
    if (request->status != WJ_OK || wj_request_set_library(request, real_program) != WJ_OK ||
        !keep(request, program, &fields->command) || !keep(request, real_name, &fields->real_name))
        return error_set(error, ERROR_HANDBACK, "out of memory");
    if (!exact_names)
        nvcc_scratch_apply(fields, request->arena, command, made->scratch);
    return true;
}

bool nvcc_request_make(struct nvcc_request *made, const char *program,
                       const struct nvcc_command *command, bool exact_names, struct error *error)
{
    struct buffer text = {0};
    made->request = NULL;
    made->scratch[0] = '\0';
    bool ok = nvcc_read_text(command->source.data, &text, error);
    if (ok)
        made->request = wj_request_new(command->source.data, buffer_span(&text).data);
    buffer_free(&text);
    if (ok && !made->request)
        return error_set(error, ERROR_HANDBACK, "out of memory");
    return ok && fill(made, program, command, exact_names, error);
}

wj_request *nvcc_request_sample(const char *program)
{
    char absolute[PATH_MAX];
    wj_request *request =
        wj_request_new(SCRATCH_DIRECTORY "doctor.cu", nvcc_compiler.sample_source);
    if (!request)
        return NULL;
    wj_request_add_option(request, "-cubin");
    wj_request_set_library(request, path_absolute(absolute, program) ? absolute : program);
    request->fields.toolchain.compiler = &nvcc_compiler;
    request->fields.command = request->fields.toolchain.library;
    request->fields.real_name = request->fields.name;
    return request;
}

bool nvcc_request_add_variable(struct nvcc_request *made, const char *entry)
{
    return arena_add(made->request->arena, &made->request->fields.toolchain.environment,
                     span_of(entry));
}
