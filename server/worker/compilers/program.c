#include "server/worker/compilers/program.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/files.h"
#include "protocol/program.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/compilers/program_outputs.h"
#include "server/worker/compilers/program_paths.h"
#include "server/worker/trace/program/traced_run.h"
#include "server/worker/trace/trace.h"

/* ---- Running the program. ---- */

static char **make_arguments(const struct program *program, const struct request *request)
{
    ARRAY(char *) arguments = {0};
    XARRAY_PUSH(&arguments, xstring(request->command));
    struct spans own_options = program_outputs_options(program, request);
    for (size_t i = 0; i < own_options.count; i++)
        XARRAY_PUSH(&arguments, xstring(own_options.items[i]));
    for (size_t i = 0; i < request->options.count; i++)
        XARRAY_PUSH(&arguments, xstring(request->options.items[i]));
    XARRAY_PUSH(&arguments, xstring(request->name));
    XARRAY_PUSH(&arguments, NULL);
    return arguments.items;
}

/* Returns the sign, if there is any, that a step was killed or ran short of a resource; or NULL.
 * Such a failure says nothing about the source, and the caller's own run may succeed. */
static const char *find_system_failure(const struct result *result)
{
    static const char *const signs[] = {"due to signal",
                                        "Killed",
                                        "Terminated",
                                        "out of memory",
                                        "llocate memory",
                                        "emory exhausted",
                                        "No space left",
                                        "quota exceeded",
                                        "internal compiler",
                                        "Too many open",
                                        "PLEASE submit a bug report",
                                        "temporarily unavailable"};
    /* A shell reports a signal as 128 plus the signal's number. 255 is exit(-1), as from ptxas. */
    enum { SIGNAL_BASE = 128, EXIT_MINUS_ONE = 255 };
    if (!result->status)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (span_contains(result->log, signs[i]))
            return signs[i];
    if (result->status > SIGNAL_BASE && result->status != EXIT_MINUS_ONE)
        return "a signal";
    return NULL;
}

/* Whether the options in `text` may depend on the machine, or name a file of more options that
 * does not have the `extension`, and so is not checked. */
static bool has_unchecked_options(struct span text, const char *extension)
{
    if (span_contains(text, "native"))
        return true;
    for (span_cut(&text, '@'); text.size; span_cut(&text, '@')) {
        struct span name = {text.data, strcspn(text.data, " \t\r\n")};
        if (!span_is(path_extension(name), extension))
            return true;
    }
    return false;
}

/* Withholds `result` if the program has read a configuration file that warmjit cannot account for.
 */
static void check_configuration(const struct program *program, struct result *result)
{
    const char *extension = program->configuration_extension;
    const struct trace *trace = trace_so_far();
    for (size_t i = 0; extension && i < trace->dependencies.count; i++) {
        struct dependency file = trace->dependencies.items[i];
        struct buffer text = {0};
        if (file.read && span_is(path_extension(span_of(file.path)), extension) &&
            (!file_read(file.path, &text) || has_unchecked_options(xspan(&text), extension)))
            result_withhold(result,
                            xformat("warmjit cannot account for the options in %s", file.path));
    }
}

/* Whether the program has looked at a directory whose path is quoted in the source. A manifest
 * holds the times only of files. Only text needs the check, since tileiras does not look at the
 * files that its bytecode names. */
static bool source_names_directory(const struct request *request)
{
    ARRAY_FOREACH (const struct dependency, dependency, &trace_so_far()->dependencies) {
        if (dependency->state.kind != PATH_DIRECTORY)
            continue;
        char *quoted_end = xformat("%.*s\"", SPAN_ARG(path_base(span_of(dependency->path))));
        if (span_contains(request->source, quoted_end))
            return true;
    }
    return false;
}

static bool finish_result(const struct program *program, const struct program_hooks *hooks,
                          const struct request *request, struct result *result, struct error *error)
{
    const char *title = program->compiler->title;
    const char *failure = find_system_failure(result);
    if (failure)
        return error_set(error, ERROR_WORKER_LOST, "a step of %s has failed (%s)", title, failure);
    if (result->withheld)
        return true;
    if (program->records_file_times && source_names_directory(request))
        return error_set(error, ERROR_HANDBACK, "its line information has the time of a directory");
    if (!program_outputs_collect(program, request, result))
        return error_errno(error, ERROR_HANDBACK, "cannot read what %s has written", title);
    check_configuration(program, result);
    if (hooks && !result->withheld)
        hooks->check_result(request, result);
    if (program->tracks_paths && !result->withheld)
        program_paths_check_scratch(request, result);
    program_paths_hide_source(request, result);
    return true;
}

/* ---- The back end. ---- */

static bool never_stops_early(const struct request *request)
{
    (void)request;
    return false;
}

/* `hooks` is NULL for a program that has none. */
static bool compile(const struct program *program, const struct program_hooks *hooks,
                    const struct compile_plan *plan, struct result *result, struct error *error)
{
    assert(hooks || !program->tracks_paths);
    const struct request *request = plan->request;
    if (!plan->temporary)
        return error_set(error, ERROR_HANDBACK, "the worker has no temporary directory");
    if (!temporary_enter(plan->temporary, 0, error) || !program_outputs_prepare(program, request))
        return error_errno(error, ERROR_HANDBACK, "cannot use %s", plan->temporary);
    struct traced_run run = {.request = request,
                             .arguments = make_arguments(program, request),
                             .temporary = plan->temporary,
                             .work_directory = plan->work_directory,
                             .memory = plan->memory,
                             .reports_memory = plan->serves_cache,
                             .is_pointless = never_stops_early,
                             .driver = plan->driver};
    if (plan->is_self_test)
        hooks = NULL;
    if (hooks) {
        hooks->begin();
        run.is_pointless = hooks->will_be_withheld;
    }
    if (!traced_run(&run, result, error))
        return false;
    return finish_result(program, hooks, request, result, error);
}

static bool load(const struct program *program, const char *executable, struct compiler_info *info)
{
    libraries_note(executable);
    snprintf(info->title, sizeof info->title, "%s", program->compiler->title);
    return true;
}

/* Line information puts the working directory before each relative file name, even a name that
 * comes from #line. Of nvcc's outputs, only PTX and cubins can be searched for the directory, since
 * others may be compressed. A wrapper, or a directive in the source, may ask for debug information
 * whatever the options are. */
static bool names_directory(const struct program *program, const struct request *request,
                            const struct result *result)
{
    bool has_lines = request->traits & TRAIT_LINES;
    for (size_t i = 0; i < result->files.count; i++) {
        const struct named_file *file = &result->files.items[i];
        struct span extension = path_extension(file->name);
        bool may_be_compressed = !span_is(extension, ".ptx") && !span_is(extension, ".cubin");
        if (may_be_compressed && (has_lines || span_contains(file->bytes, "debug_info")))
            return true;
        if ((has_lines || !program->tracks_paths) &&
            span_contains(file->bytes, xstring(request->cwd)))
            return true;
    }
    return false;
}

/* Whether the program has looked at a file that is neither its source nor code that it has run. */
static bool has_seen_other_file(const struct request *request, const struct manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        const struct dependency *dependency = &manifest->dependencies[i];
        if (dependency->state.kind == PATH_FILE && !dependency->is_code &&
            !span_is(request->name, dependency->path))
            return true;
    }
    return false;
}

static void generalize(const struct program *program, const struct program_hooks *hooks,
                       const struct request *request, struct result *result,
                       struct manifest *manifest)
{
    const struct path_hooks *path_hooks = NULL;
    if (hooks)
        path_hooks = &hooks->paths;
    if (program->records_file_times && has_seen_other_file(request, manifest))
        manifest->timed = true;
    program_paths_generalize(path_hooks, request, result, manifest);
}

/* Defines each program's back end. The address of `name_hooks` is NULL if no file defines them. */
#define X(NAME, name)                                                                              \
    extern const struct program_hooks name##_hooks __attribute__((weak, visibility("hidden")));    \
    static bool load_##name(const char *executable, struct compiler_info *info,                    \
                            struct error *error)                                                   \
    {                                                                                              \
        (void)error;                                                                               \
        return load(&name##_program, executable, info);                                            \
    }                                                                                              \
    static bool compile_##name(const struct compile_plan *plan, struct result *result,             \
                               struct error *error)                                                \
    {                                                                                              \
        return compile(&name##_program, &name##_hooks, plan, result, error);                       \
    }                                                                                              \
    static void generalize_##name(const struct request *request, struct result *result,            \
                                  struct manifest *manifest)                                       \
    {                                                                                              \
        generalize(&name##_program, &name##_hooks, request, result, manifest);                     \
    }                                                                                              \
    static bool names_directory_##name(const struct request *request, const struct result *result) \
    {                                                                                              \
        return names_directory(&name##_program, request, result);                                  \
    }                                                                                              \
    const struct backend name##_backend = {.load = load_##name,                                    \
                                           .compile = compile_##name,                              \
                                           .names_directory = names_directory_##name,              \
                                           .generalize = generalize_##name};
PROGRAM_COMPILERS(X)
#undef X
