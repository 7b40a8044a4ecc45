#include "client/program/sample.h"

#include <stdlib.h>

#include "common/array.h"
#include "common/files.h"
#include "common/places.h"

static bool write_source(struct program_sample *sample, const struct program *program,
                         struct error *error)
{
    char runtime[PATH_MAX];
    char directory[PATH_MAX];
    if (!places_runtime(runtime, error))
        return false;
    if (!path_format(directory, "%s/doctor-XXXXXX", runtime) || !mkdtemp(directory) ||
        !path_copy(sample->directory, span_of(directory)) ||
        !path_format(sample->source, "%s/%s", directory, program->sample_name) ||
        !file_replace(sample->source, program->sample_source))
        return error_errno(error, ERROR_SERVICE, "cannot write a source in %s", runtime);
    return true;
}

static bool read_command(struct program_sample *sample, const struct program *program,
                         const char *executable, struct error *error)
{
    ARRAY(const char *) words = {0};
    if (program->wrapper)
        ARRAY_PUSH(&words, executable);
    for (const char *const *option = program->sample_options; *option; option++)
        ARRAY_PUSH(&words, *option);
    ARRAY_PUSH(&words, sample->source);
    ARRAY_PUSH(&words, NULL);
    if (program->wrapper)
        program = program->wrapper;
    bool ok;
    if (words.failed)
        ok = error_set(error, ERROR_SERVICE, "out of memory");
    else
        ok = program_command_read(&sample->command, program, (char *const *)words.items, error);
    ARRAY_FREE(&words);
    return ok;
}

bool program_sample_make(struct program_sample *sample, const struct program *program,
                         const char *executable, struct error *error)
{
    static const struct search_paths whole_paths;
    char absolute[PATH_MAX];
    *sample = (struct program_sample){0};
    if (path_absolute(absolute, executable))
        executable = absolute;
    return write_source(sample, program, error) &&
           read_command(sample, program, executable, error) &&
           program_request_build(&sample->built, executable, &sample->command, &whole_paths,
                                 NAMING_SCRATCH, error);
}

void program_sample_free(struct program_sample *sample)
{
    wj_request_free(sample->built.request);
    program_command_free(&sample->command);
    if (sample->directory[0])
        directory_remove(sample->directory);
}
