#include "server/worker/tools/preprocess_cpp.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/alloc.h"
#include "server/worker/tools/cpp_files.h"
#include "server/worker/tools/predefined.h"
#include "server/worker/trace/program/traced_child.h"

static const char *search_path(void)
{
    const char *path = getenv("PATH");
    return path ? path : "/usr/local/bin:/usr/bin:/bin";
}

/* Returns the first cpp in the absolute directories of PATH, or NULL. The search is traced, so a
 * cpp that is later installed earlier on the PATH is noticed. */
static const char *find_cpp(void)
{
    for (struct span rest = span_of(search_path()); rest.size;) {
        struct span directory = span_cut(&rest, ':');
        char *path = xformat("%.*s/cpp", SPAN_ARG(directory));
        if (span_starts(directory, span_of("/")) && access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

static bool run_traced(const struct tool_run *run, const struct cpp_files *files,
                       const struct launch *launch, int *exit_code, struct error *error)
{
    /* cpp knows the job's directory by a name that is the same in every job. */
    if (!temporary_set_alias(run->plan->temporary))
        return error_errno(error, ERROR_HANDBACK, "cannot use %s", run->plan->temporary);
    const struct traced_child child = {.launch = *launch,
                                       .temporary = run->plan->temporary,
                                       .work_directory = run->host->scratch,
                                       .memory = run->host->memory};
    /* `beside` is a link to the directory that the program's name points into, and the manifest
     * must name the link's target. Real paths are recorded because GCC's driver finds cc1plus
     * relative to its own real path. */
    struct event_reader reader = {.link = span_of(files->beside),
                                  .link_target = files->program_directory,
                                  .has_fixed_environment = true,
                                  .records_real_paths = true};
    return traced_child_run(&child, &reader, exit_code, error);
}

/* For a client's own worker, which stores nothing. If the tracer cannot follow cpp, the daemon
 * hands the request back, and the client's worker then gets here. */
static bool run_untraced(const struct launch *launch, int *exit_code, struct error *error)
{
    int status;
    if (!process_group_run(launch, &status, error))
        return false;
    if (!WIFEXITED(status))
        return error_set(error, ERROR_WORKER_LOST, "%s died: %s", launch->arguments[0],
                         strsignal(WTERMSIG(status)));
    *exit_code = WEXITSTATUS(status);
    return true;
}

/* cpp exits with 1 for a fault in the source, but also when the machine runs short of something. */
static bool is_machines_fault(int exit_code, struct span log)
{
    static const char *const shortages[] = {"out of memory", "memory exhausted", "No space left",
                                            "Too many open files", "signal terminated"};
    if (exit_code == 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(shortages); i++)
        if (span_contains(log, shortages[i]))
            return true;
    return exit_code > 1;
}

/* Sets the verdict of `result`; or fails, if cpp's answer says nothing about the source. */
static bool set_verdict(struct result *result, int exit_code, const char *cpp, struct error *error)
{
    struct span log = result->log;
    struct span first_line = span_cut(&log, '\n');
    if (is_machines_fault(exit_code, result->log))
        return error_set(error, ERROR_WORKER_LOST, "%s failed: %.*s", cpp, SPAN_ARG(first_line));
    if (!result->outputs[OUTPUT_TEXT].size)
        return error_set(error, ERROR_SERVICE, "%s cannot preprocess C++ (%.*s); install g++", cpp,
                         SPAN_ARG(first_line));
    result->verdict = exit_code ? VERDICT_SOURCE : VERDICT_OK;
    return true;
}

static bool run_cpp(const struct tool_run *run, const struct cpp_files *files,
                    const char *const *arguments, struct result *result, struct error *error)
{
    /* cpp gets no variable that could change its output, such as CPATH. */
    const char *const environment[] = {xformat("PATH=%s", search_path()), "LC_ALL=C", NULL};
    const struct launch launch = {.arguments = arguments,
                                  .environment = environment,
                                  .output = xformat("%s/out", files->root),
                                  .errors = xformat("%s/log", files->root)};
    int exit_code = 0;
    bool has_run;
    if (run->host->traced)
        has_run = run_traced(run, files, &launch, &exit_code, error);
    else
        has_run = run_untraced(&launch, &exit_code, error);
    if (!has_run)
        return false;
    result->outputs[OUTPUT_TEXT] = cpp_files_read_output(files, launch.output, true);
    result->log = cpp_files_read_output(files, launch.errors, false);
    return set_verdict(result, exit_code, arguments[0], error);
}

bool preprocess_with_cpp(const struct tool_run *run, const struct request *request,
                         struct result *result, struct error *error)
{
    /* -dD and -dI keep each #define and #include in the output, where the source tools read them.
     * The -U options remove the macros that GCC defines in spite of -undef. */
    static const char *const fixed[] = {"-xc++",
                                        "-std=gnu++17",
                                        "-undef",
                                        "-nostdinc",
                                        "-dD",
                                        "-dI",
                                        "-w",
                                        "-ftrack-macro-expansion=0",
                                        "-fno-diagnostics-show-caret",
                                        "-U_GNU_SOURCE",
                                        "-U__STDC_UTF_16__",
                                        "-U__STDC_UTF_32__"};
    const char *cpp = find_cpp();
    if (!cpp)
        return error_set(
            error, ERROR_SERVICE,
            "expand and wrap need the host's cpp, which is not on the PATH; install g++");
    struct string_list arguments = {0};
    XARRAY_PUSH(&arguments, cpp);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        XARRAY_PUSH(&arguments, fixed[i]);
    if (!predefined_ask(run, request, &arguments, result, error))
        return false;
    if (result->verdict != VERDICT_OK)
        return true;

    struct cpp_files files;
    if (!cpp_files_write(&files, request, run->plan->temporary, error))
        return false;
    cpp_files_add_arguments(&files, &arguments);
    XARRAY_PUSH(&arguments, NULL);
    return run_cpp(run, &files, arguments.items, result, error);
}
