#include "server/worker/compilers/program.h"

#include <assert.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/files.h"
#include "protocol/program.h"
#include "server/base/alloc.h"
#include "server/worker/compilers/backend.h"
#include "server/worker/compilers/libraries.h"
#include "server/worker/compilers/program_paths.h"
#include "server/worker/trace/program/traced_run.h"
#include "server/worker/trace/trace.h"

#define OUTPUTS TEMPORARY_ALIAS "/outputs"
#define DEPFILE TEMPORARY_ALIAS "/depfile"
#define PLACEHOLDER "the output of an earlier compile"

/* ---- Starting the program. ---- */

/* Returns the path in OUTPUTS for `pattern`, which is one of a descriptor's `output_names`. */
static char *output_path(const struct request *request, const char *pattern)
{
    if (pattern[0] != '*')
        return xformat(OUTPUTS "/%s", pattern);
    struct span stem = path_without_extension(path_base(request->name));
    return xformat(OUTPUTS "/%.*s%s", SPAN_ARG(stem), pattern + 1);
}

static bool wants_depfile(const struct program *program, struct spans options)
{
    for (size_t i = 0; i < options.count;) {
        struct program_option option = program_option_at(program, options, i);
        if (option.role == ROLE_WANTS_DEPFILE)
            return true;
        i += option.width;
    }
    return false;
}

static char **make_arguments(const struct program *program, const struct request *request)
{
    ARRAY(char *) arguments = {0};
    XARRAY_PUSH(&arguments, xstring(request->command));
    if (program->output_directory_option)
        XARRAY_PUSH(&arguments, xformat("%s" OUTPUTS, program->output_directory_option));
    else
        XARRAY_PUSH(&arguments, xformat("%s%s", program->output_file_option,
                                        output_path(request, program->output_names[0])));
    if (wants_depfile(program, request->options)) {
        assert(program->depfile_option && program->depfile_target_option);
        XARRAY_PUSH(&arguments, xformat("%s" DEPFILE, program->depfile_option));
        XARRAY_PUSH(&arguments, xformat("%s" DEPFILE_TARGET, program->depfile_target_option));
    }
    for (size_t i = 0; i < request->options.count; i++)
        XARRAY_PUSH(&arguments, xstring(request->options.items[i]));
    XARRAY_PUSH(&arguments, xstring(request->name));
    XARRAY_PUSH(&arguments, NULL);
    return arguments.items;
}

/* A step that fails may leave, remove or half write an output that was there before. To learn
 * which, the job puts a placeholder at every path that the program could write. */
static bool plant_placeholders(const struct program *program, const struct request *request)
{
    for (const char *const *name = program->output_names; *name; name++)
        if (!file_replace(output_path(request, *name), span_of(PLACEHOLDER)))
            return false;
    return true;
}

/* ---- Collecting the result. ---- */

static size_t count_placeholders(const struct program *program)
{
    size_t count = 0;
    while (program->output_names[count])
        count++;
    return count;
}

static int is_real_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Reads the outputs and the depfile into `result`. Counts in `untouched` the placeholders that are
 * still as they were planted. */
static bool collect_files(struct result *result, size_t *untouched)
{
    struct dirent **entries;
    int count = scandir(OUTPUTS, &entries, is_real_entry, alphasort);
    if (count < 0)
        return false;
    struct named_files *files = &result->files;
    files->items = xcalloc((size_t)count, sizeof(struct named_file));
    for (int i = 0; i < count; i++) {
        struct buffer bytes = {0};
        if (!file_read(xformat(OUTPUTS "/%s", entries[i]->d_name), &bytes))
            return false;
        if (span_is(xspan(&bytes), PLACEHOLDER))
            ++*untouched;
        else
            files->items[files->count++] =
                (struct named_file){span_of(entries[i]->d_name), xspan(&bytes)};
    }
    struct buffer depfile = {0};
    if (!file_read(DEPFILE, &depfile) && errno != ENOENT)
        return false;
    /* A program may put the output directory in front of the depfile's target, as nvcc does. */
    result->depfile = xspan(&depfile);
    if (span_starts(result->depfile, span_of(OUTPUTS "/")))
        result->depfile = span_from(result->depfile, strlen(OUTPUTS "/"));
    return true;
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

static bool finish_result(const struct program *program, const struct program_hooks *hooks,
                          const struct request *request, struct result *result, struct error *error)
{
    const char *title = program->compiler->title;
    const char *failure = find_system_failure(result);
    if (failure)
        return error_set(error, ERROR_WORKER_LOST, "a step of %s has failed (%s)", title, failure);
    if (result->withheld)
        return true;
    size_t untouched = 0;
    if (!collect_files(result, &untouched))
        return error_errno(error, ERROR_HANDBACK, "cannot read what %s has written", title);
    bool touched_output = untouched < count_placeholders(program);
    if (result->status && (result->files.count || touched_output))
        result_withhold(result,
                        xformat("a step of %s has failed after it began on the output", title));
    else if (result->files.count && !touched_output)
        result_withhold(result,
                        xformat("%s has written other files in place of its output", title));
    else if (hooks)
        hooks->check_result(request, result);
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
    assert(!program->output_directory_option != !program->output_file_option);
    const struct request *request = plan->request;
    if (!plan->temporary)
        return error_set(error, ERROR_HANDBACK, "the worker has no temporary directory");
    if (!temporary_enter(plan->temporary, 0, error) || mkdir(OUTPUTS, 0700) != 0 ||
        !plant_placeholders(program, request))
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
 * comes from #line. Only PTX and cubins can be searched for it, since others may be compressed. */
static bool names_directory(const struct request *request, const struct result *result)
{
    if (!(request->traits & TRAIT_LINES))
        return false;
    for (size_t i = 0; i < result->files.count; i++) {
        const struct named_file *file = &result->files.items[i];
        struct span extension = path_extension(file->name);
        bool may_be_compressed = !span_is(extension, ".ptx") && !span_is(extension, ".cubin");
        if (may_be_compressed || span_contains(file->bytes, xstring(request->cwd)))
            return true;
    }
    return false;
}

static const struct path_hooks *path_hooks_of(const struct program_hooks *hooks)
{
    if (!hooks)
        return NULL;
    return &hooks->paths;
}

/* Defines each program's back end. The address of `name_hooks` is NULL if no file defines them. */
#define X(NAME, name)                                                                           \
    extern const struct program_hooks name##_hooks __attribute__((weak, visibility("hidden"))); \
    static bool load_##name(const char *executable, struct compiler_info *info,                 \
                            struct error *error)                                                \
    {                                                                                           \
        (void)error;                                                                            \
        return load(&name##_program, executable, info);                                         \
    }                                                                                           \
    static bool compile_##name(const struct compile_plan *plan, struct result *result,          \
                               struct error *error)                                             \
    {                                                                                           \
        return compile(&name##_program, &name##_hooks, plan, result, error);                    \
    }                                                                                           \
    static void generalize_##name(const struct request *request, struct result *result,         \
                                  struct manifest *manifest)                                    \
    {                                                                                           \
        program_paths_generalize(path_hooks_of(&name##_hooks), request, result, manifest);      \
    }                                                                                           \
    const struct backend name##_backend = {.load = load_##name,                                 \
                                           .compile = compile_##name,                           \
                                           .names_directory = names_directory,                  \
                                           .generalize = generalize_##name};
PROGRAM_COMPILERS(X)
#undef X
