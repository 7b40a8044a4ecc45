#include "server/worker/trace/program/traced_run.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/trace/program/known_code.h"
#include "server/worker/trace/program/locale_files.h"
#include "server/worker/trace/program/traced_child.h"
#include "server/worker/trace/trace.h"

/* Writes the source to the directory that the tracer shows as SCRATCH_ROOT. The file's mtime is set
 * to 0, because line information records the mtime. */
static bool place_in_scratch(const struct traced_run *run, struct event_reader *reader)
{
    const struct request *request = run->request;
    char directory[PATH_MAX];
    if (!realpath(run->temporary, directory))
        return false;
    reader->scratch = xformat("%s" SCRATCH_ROOT, directory);
    reader->works_in_scratch = span_is(request->cwd, SCRATCH_ROOT);
    char *path = xformat("%s/%.*s", reader->scratch, SPAN_ARG(path_base(request->real_name)));
    if (!directory_create(reader->scratch) || !file_create(path, request->source) ||
        utimensat(AT_FDCWD, path, (struct timespec[2]){{0}}, 0) != 0)
        return false;
    return !reader->works_in_scratch || chdir(reader->scratch) == 0;
}

/* Checks that the file on disk still has the source that the caller read, which is what the key
 * holds. This read is traced, so a later change shows too. */
static bool check_source(const struct request *request, struct error *error)
{
    struct buffer text = {0};
    char real[PATH_MAX];
    char *name = xstring(request->name);
    if (!file_read(name, &text) || !realpath(name, real))
        return error_errno(error, ERROR_HANDBACK, "cannot read %s", name);
    if (!span_equal(xspan(&text), request->source) || !span_is(request->real_name, real))
        return error_set(error, ERROR_HANDBACK, "%s has changed since it was asked for", name);
    return true;
}

static bool prepare_source(const struct traced_run *run, struct event_reader *reader,
                           struct error *error)
{
    if (!request_is_in_scratch(run->request))
        return check_source(run->request, error);
    bool was_paused = trace_pause(true);
    bool placed = place_in_scratch(run, reader);
    trace_pause(was_paused);
    if (!placed)
        return error_errno(error, ERROR_HANDBACK, "cannot use %s", run->temporary);
    return true;
}

static const char *const *request_environment(const struct request *request)
{
    struct string_list list = {0};
    for (size_t i = 0; i < request->toolchain.environment.count; i++)
        XARRAY_PUSH(&list, xstring(request->toolchain.environment.items[i]));
    if (request->time_zone.data)
        XARRAY_PUSH(&list, xformat("TZ=%.*s", SPAN_ARG(request->time_zone)));
    if (request->pwd.data && request->traits & TRAIT_DIRECTORY)
        XARRAY_PUSH(&list, xformat(TRACED_PWD_VARIABLE "=%.*s", SPAN_ARG(request->pwd)));
    for (size_t slot = 0; slot < request->output_paths.count; slot++)
        if (request->output_paths.items[slot].size)
            XARRAY_PUSH(&list, xformat(TRACED_OUTPUT_VARIABLE "%zu=%.*s", slot,
                                       SPAN_ARG(request->output_paths.items[slot])));
    XARRAY_PUSH(&list, NULL);
    return list.items;
}

static bool has_become_pointless(const void *context)
{
    const struct traced_run *run = context;
    return run->is_pointless && run->is_pointless(run->request);
}

/* The variables that have no effect are about the terminal, the make that is running, or where
 * temporary files go. */
static bool has_effect(struct span variable)
{
    static const char *const harmless[] = {"COLORTERM", "COLUMNS", "MAKEFLAGS", "NOCOLOR",
                                           "NO_COLOR",  "TEMP",    "TEMPDIR",   "TERM",
                                           "TERM_URLS", "TMP",     "TZ"};
    return span_index(variable, harmless, COUNT_OF(harmless)) == COUNT_OF(harmless);
}

static struct spans variables_with_effect(const struct event_reader *reader)
{
    ARRAY(struct span) names = {0};
    ARRAY_FOREACH (const struct span, name, &reader->unset_variables)
        if (has_effect(*name))
            XARRAY_PUSH(&names, *name);
    return (struct spans){names.items, names.count};
}

bool traced_run(const struct traced_run *run, struct result *result, struct error *error)
{
    struct event_reader reader = {.environment = run->request->toolchain.environment};
    if (!prepare_source(run, &reader, error))
        return false;
    const struct traced_child child = {.launch = {.arguments = (const char *const *)run->arguments,
                                                  .environment = request_environment(run->request),
                                                  .errors = TRACED_ERRORS},
                                       .temporary = run->temporary,
                                       .work_directory = run->work_directory,
                                       .memory = run->memory,
                                       .reports_memory = run->reports_memory,
                                       .should_stop = has_become_pointless,
                                       .context = run,
                                       .driver = run->driver};
    int exit_code;
    if (!traced_child_run(&child, &reader, &exit_code, error))
        return false;

    struct buffer log = {0};
    if (!file_read(TRACED_ERRORS, &log))
        return error_errno(error, ERROR_HANDBACK, "cannot use %s", run->temporary);
    if (log.size) {
        locale_files_trace(run->request->toolchain.environment);
        known_code_save(run->work_directory);
    }
    *result = (struct result){VERDICT_OK, exit_code, .log = xspan(&log),
                              .variables = variables_with_effect(&reader)};
    if (exit_code)
        result->verdict = VERDICT_SOURCE;
    if (reader.left_scratch)
        result_withhold(result, "an include leaves its scratch directory");
    return true;
}
