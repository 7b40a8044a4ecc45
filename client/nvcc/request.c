#include "client/nvcc/request.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/builder.h"
#include "client/nvcc/scratch.h"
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

static bool keep(wj_request *request, struct span head, struct span tail, struct span *out)
{
    return arena_join(request->arena, JOINED(head, tail), out);
}

/* The caller may spell the directory in two ways: as in the source's name, and as it really is. */
static bool respell(wj_request *request, struct span given, struct span real, struct span *word)
{
    struct buffer once = {0};
    struct buffer twice = {0};
    struct span root = span_of(SCRATCH_ROOT);
    buffer_append_replacing(&once, *word, given.data, root);
    buffer_append_replacing(&twice, buffer_span(&once), real.data, root);
    bool ok =
        !once.failed && !twice.failed && keep(request, buffer_span(&twice), span_of(""), word);
    buffer_free(&once);
    buffer_free(&twice);
    return ok;
}

static bool move_to_scratch(struct nvcc_request *made, struct span directory)
{
    wj_request *request = made->request;
    struct request *fields = &request->fields;
    char cwd[PATH_MAX];
    struct span given = path_directory(fields->name);
    struct span real;
    bool works_there = getcwd(cwd, sizeof cwd) && span_is(directory, cwd);
    /* A relative name stays as it is, and must then find the source from there. */
    bool keeps_name = works_there && (!given.size || span_is(given, "./"));
    if ((works_there && fields->command.data[0] != '/') || (!given.size && !works_there))
        return true;
    if (keeps_name)
        path_format(made->scratch, "%.*s/", SPAN_ARG(directory));
    else
        path_copy(made->scratch, given);
    bool ok =
        keep(request, directory, span_of(""), &real) &&
        keep(request, span_of(SCRATCH_DIRECTORY), path_base(fields->name), &fields->real_name);
    given.size -= given.size > 0;
    ok = ok && keep(request, span_starts(given, span_of("/")) ? given : real, span_of(""), &given);
    for (size_t i = 0; i < fields->options.count && ok; i++)
        if (!span_starts(fields->options.items[i], span_of("-D"))) /* its value is the code's */
            ok = respell(request, given, real, &fields->options.items[i]);
    if (!keeps_name)
        fields->name = fields->real_name;
    if (works_there)
        fields->cwd = span_of(SCRATCH_ROOT);
    return ok;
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
    /* A scratch source is given a fixed time. */
    bool keeps_name = exact_names || span_contains(fields->source, "__TIMESTAMP__");
    struct span scratch =
        keeps_name ? (struct span){0} : nvcc_scratch_directory(command, real_name);
    return (request->status == WJ_OK && wj_request_set_library(request, real_program) == WJ_OK &&
            keep(request, span_of(program), span_of(""), &fields->command) &&
            keep(request, span_of(real_name), span_of(""), &fields->real_name) &&
            (!scratch.data || move_to_scratch(made, scratch))) ||
           error_set(error, ERROR_HANDBACK, "out of memory");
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
