#include "client/program/request.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/lib/builder.h"
#include "client/program/outputs.h"
#include "client/program/scratch.h"
#include "client/program/text.h"
#include "common/files.h"
#include "common/path_list.h"
#include "common/settings.h"

static bool copy_into_request(wj_request *request, const char *text, struct span *out)
{
    return arena_join(request->arena, JOINED(span_of(text)), out);
}

/* Gives `request`, which has the source already, the command's paths and options. */
static bool describe_command(wj_request *request, const char *executable,
                             const struct program_command *command, enum source_naming naming,
                             struct error *error)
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
    if (request->status != WJ_OK ||
        !outputs_describe(fields, request->arena, command, naming == NAMING_EXACT) ||
        wj_request_set_library(request, real_executable) != WJ_OK ||
        !copy_into_request(request, executable, &fields->command) ||
        !copy_into_request(request, real_name, &fields->real_name))
        return error_set(error, ERROR_HANDBACK, "out of memory");
    return true;
}

/* A compiler finds its toolkit from the directory of the path by which it was started, so the file
 * name is not resolved. Without a `real_command`, the key has the caller's spelling. */
static void resolve_command(wj_request *request)
{
    struct span command = request->fields.command;
    char given[PATH_MAX];
    char real[PATH_MAX];
    if (span_starts(command, span_of("/")) && path_copy(given, path_directory(command)) &&
        realpath(given, real))
        arena_join(request->arena, JOINED(span_of(real), span_of("/"), path_base(command)),
                   &request->fields.real_command);
}

static bool is_in_base_directory(struct span real_name)
{
    char base[PATH_MAX];
    char real[PATH_MAX];
    for (struct span rest = span_of(setting_text(SETTING_BASE_DIRS)); rest.size;)
        if (!path_list_next(&rest, base) ||
            (realpath(base, real) && path_is_under(real_name, span_of(real))))
            return true;
    return false;
}

/* Debug information always has the path, and a moved tree has rules of its own. */
static bool can_move_source(const struct request *request, const struct program_command *command)
{
    const struct program *program = command->program;
    unsigned traits = compiler_traits(program->compiler, request->options, (struct spans){0});
    return !(traits & (TRAIT_LINES | TRAIT_DIRECTORY)) &&
           span_is(path_extension(request->name), program->source_extension) &&
           stand_ins_can_restore(command, request->name) &&
           !is_in_base_directory(request->real_name);
}

/* Gives a self-contained source a fixed name, unless the caller's name could not be put back. */
static bool hide_self_contained_source(struct request *request,
                                       const struct program_command *command)
{
    if (!stand_ins_can_restore(command, command->source) ||
        span_contains(request->source, SCRATCH_STEM))
        return false;
    request->name = request->real_name = span_of(SELF_CONTAINED_SOURCE);
    return true;
}

/* Applies the first choice, from `naming` on, that suits the request. Returns that choice. */
static enum source_naming name_source(struct program_request *built,
                                      const struct program_command *command,
                                      enum source_naming naming)
{
    const struct program *program = command->program;
    struct request *request = &built->request->fields;
    struct stand_ins *stand_ins = &built->stand_ins;
    if (naming >= NAMING_FIXED)
        return naming;
    if (program->has_self_contained_source && naming == NAMING_SCRATCH &&
        hide_self_contained_source(request, command)) {
        stand_ins->whole_name = command->source;
        return NAMING_SCRATCH;
    }
    if (!program->tracks_paths)
        return NAMING_FIXED;
    stand_ins->stem = path_without_extension(path_base(command->source));
    if (naming == NAMING_SCRATCH &&
        scratch_hide_source(request, built->request->arena, command, stand_ins->directory))
        return NAMING_SCRATCH;
    if (!can_move_source(request, command) ||
        !path_copy(stand_ins->directory, path_directory(request->name)))
        return NAMING_FIXED;
    request->movable_source = true;
    return NAMING_MOVABLE;
}

/* Sets `*request` to a new request that has the command's source, or to NULL. */
static bool read_source(wj_request **request, const struct program_command *command,
                        struct error *error)
{
    struct buffer source = {0};
    bool ok;
    if (command->program->compiler->has_binary_source)
        ok = text_read_bytes(command->source.data, &source, error);
    else
        ok = text_read_file(command->source.data, &source, error);
    *request = NULL;
    if (ok) {
        *request = wj_request_new(command->source.data, "");
        if (!*request || !arena_join((*request)->arena, JOINED(buffer_span(&source)),
                                     &(*request)->fields.source))
            ok = error_set(error, ERROR_HANDBACK, "out of memory");
    }
    buffer_free(&source);
    return ok;
}

bool program_request_build(struct program_request *built, const char *executable,
                           const struct program_command *command, const struct search_paths *paths,
                           enum source_naming naming, struct error *error)
{
    if (command->wrapper.driver)
        executable = command->wrapper.driver[0];
    if (outputs_need_real_names(command))
        naming = NAMING_EXACT;
    *built = (struct program_request){.naming = NAMING_FIXED};
    /* The next file to be opened would take the closed descriptor, and so get the messages. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0)
        return error_set(error, ERROR_HANDBACK, "its standard output or standard error is closed");
    if (!read_source(&built->request, command, error) ||
        !describe_command(built->request, executable, command, naming, error))
        return false;
    if (!search_paths_add(paths, built->request->arena,
                          &built->request->fields.toolchain.environment))
        return error_set(error, ERROR_HANDBACK, "out of memory");
    const char *unwrapping = command->host_wrapper.variable.data;
    if (unwrapping && !program_request_add_variable(built, unwrapping))
        return error_set(error, ERROR_HANDBACK, "out of memory");
    if (command->program->tracks_paths)
        resolve_command(built->request);
    built->naming = name_source(built, command, naming);
    built->stand_ins.are_used = built->naming < NAMING_FIXED;
    built->stand_ins.has_real_outputs = built->naming == NAMING_EXACT;
    return true;
}

bool program_request_add_variable(struct program_request *built, const char *entry)
{
    return arena_add(built->request->arena, &built->request->fields.toolchain.environment,
                     span_of(entry));
}
