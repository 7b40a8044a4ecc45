#include "server/worker/trace/program/rehearsal.h"

#include <stdlib.h>

#include "common/files.h"
#include "common/places.h"
#include "common/program_names.h"
#include "protocol/channel.h"
#include "protocol/program_rehearsal.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/trace/program/perl_script.h"
#include "server/worker/trace/program/traced_child.h"
#include "server/worker/trace/trace.h"

#define PRINTED TEMPORARY_ALIAS "/printed"
#define TIME_LIMIT (20 * SECOND)
#define QUIET_TIME (600 * SECOND)

struct texts ARRAY_OF(struct span);

static struct {
    struct event_reader reader;
    bool is_single_use;
    int64_t deadline;
    bool has_started;
    const char *executable;           /* of the latest process to start, up to the driver */
    struct texts command;             /* of that process */
    bool has_run_driver;              /* `command` is then the driver's */
    struct texts drivers_environment; /* set with `has_run_driver` */
    bool is_refused; /* the wrapper has done something that no client could repeat */
} run;

static struct spans spans_of(struct texts texts)
{
    return (struct spans){texts.items, texts.count};
}

/* ---- What the wrapper does. ---- */

static struct texts split_strings(struct span joined)
{
    struct texts texts = {0};
    while (joined.size)
        XARRAY_PUSH(&texts, span_of(xstring(span_cut(&joined, '\0'))));
    return texts;
}

/* Whether all that `executable` depends on is traced. A shell reads variables unseen, and any other
 * program might ask about the machine, as rocm_agent_enumerator does. */
static bool is_followed(const char *executable, struct texts command)
{
    static const char *const shells[] = {"sh", "dash", "bash"};
    static const char *const programs[] = {HIPCC_NAME, HIPCC_NAME ".bin", "env"};
    struct span name = path_base(span_of(executable));
    if (span_index(name, shells, COUNT_OF(shells)) < COUNT_OF(shells)) {
        /* From glibc 2.38 on, "--" comes before the text. */
        return command.count > 2 && span_is(command.items[1], "-c") &&
               !strpbrk(command.items[command.count - 1].data, "$`~");
    }
    if (span_starts(name, span_of("perl")))
        return command.count > 1 && perl_script_trace(&run.reader, command.items[1].data);
    return span_index(name, programs, COUNT_OF(programs)) < COUNT_OF(programs) ||
           span_is(span_of(program_name_of_file(name)), "clang");
}

/* Whether a later client, with the same variables and files, could leave out this event. */
static bool is_repeatable(const struct event *event, const char *text)
{
    /* What a wrapper does with a real output cannot be seen in a rehearsal. */
    if (run.has_run_driver)
        return event->kind == EVENT_VARIABLE;
    if (event->kind == EVENT_COMMAND)
        return is_followed(text, run.command);
    if (event->kind == EVENT_READ && !event->cause &&
        span_is(path_base(span_of(text)), PERL_HIP_MODULE ".pm"))
        return perl_script_trace(&run.reader, text);
    return true;
}

/* Whether an event after the driver's end shows that the wrapper would look at or change a real
 * output. */
static bool works_on_output(const struct event *event, const char *text)
{
    return event->kind == EVENT_STARTING || strstr(text, REHEARSED_FILE);
}

static bool observe(const struct event *event, const char *text, struct span contents)
{
    if (event->kind == EVENT_COMMAND && !run.has_run_driver) {
        run.executable = xstring(span_of(text));
        run.command = split_strings(contents);
    }
    if (!run.is_single_use && !is_repeatable(event, text))
        run.is_refused = true;
    if (run.has_run_driver && works_on_output(event, text))
        run.is_refused = true;
    if (event->kind == EVENT_REHEARSED) {
        if (run.has_run_driver || strcmp(text, process_setting().text) != 0)
            run.is_refused = true;
        run.has_run_driver = true;
        run.drivers_environment = split_strings(contents);
    }
    /* For a single use, it only matters that the tracer runs in the wrapper, and refuses no write.
     */
    bool is_first = !run.has_started;
    run.has_started = true;
    return !run.is_single_use || is_first ||
           (event->kind == EVENT_UNTRACEABLE && event->cause == EROFS);
}

static bool should_stop(const void *unused)
{
    (void)unused;
    return run.is_refused || clock_now() > run.deadline;
}

/* ---- Variables. ---- */

static struct span name_of(struct span variable)
{
    return span_cut(&variable, '=');
}

/* Returns the "NAME=value" in `variables` that has `name`, or an absent span. */
static struct span find_variable(struct spans variables, struct span name)
{
    for (size_t i = 0; i < variables.count; i++)
        if (span_equal(name_of(variables.items[i]), name))
            return variables.items[i];
    return (struct span){0};
}

static bool is_the_tracers(struct span variable)
{
    return span_is(name_of(variable), "LD_PRELOAD") ||
           span_starts(variable, span_of("WARMJIT_TRACED_"));
}

/* Whether the tracer or a shell gives `variable` a value of its own, which no driver reads. */
static bool is_incidental(struct span variable)
{
    static const char *const names[] = {"_", "OLDPWD", "SHLVL"};
    return is_the_tracers(variable) || span_starts(variable, span_of("BASH_FUNC_")) ||
           span_index(name_of(variable), names, COUNT_OF(names)) < COUNT_OF(names);
}

static const char *const *wrappers_environment(struct spans callers, int status)
{
    struct string_list list = {0};
    for (size_t i = 0; i < callers.count; i++)
        if (!is_the_tracers(callers.items[i]))
            XARRAY_PUSH(&list, xstring(callers.items[i]));
    struct span pwd = find_variable(callers, span_of("PWD"));
    if (span_starts(pwd, span_of("PWD=")))
        XARRAY_PUSH(&list, xformat(TRACED_PWD_VARIABLE "%s", xstring(pwd) + strlen("PWD")));
    XARRAY_PUSH(&list, xformat(TRACED_REHEARSAL_VARIABLE "=%d", status));
    XARRAY_PUSH(&list, NULL);
    return list.items;
}

static struct spans list_changes(struct spans callers)
{
    struct spans drivers = spans_of(run.drivers_environment);
    struct texts changes = {0};
    for (size_t i = 0; i < drivers.count; i++) {
        struct span variable = drivers.items[i];
        if (!is_incidental(variable) &&
            !span_equal(find_variable(callers, name_of(variable)), variable))
            XARRAY_PUSH(&changes, variable);
    }
    for (size_t i = 0; i < callers.count; i++) {
        struct span name = name_of(callers.items[i]);
        if (!is_incidental(name) && !find_variable(drivers, name).data)
            XARRAY_PUSH(&changes, name);
    }
    return spans_of(changes);
}

static void add_variables(struct rehearsal *rehearsal, struct spans callers)
{
    struct texts prefixes = {0};
    for (const char *const *prefix = STRINGS(LIBC_VARIABLES, "PATH=", "PWD="); *prefix; prefix++)
        XARRAY_PUSH(&prefixes, span_of(*prefix));
    for (size_t i = 0; i < rehearsal->changes.count; i++)
        event_reader_note_variable(&run.reader, xstring(name_of(rehearsal->changes.items[i])));
    ARRAY_FOREACH (const struct span, name, &run.reader.unset_variables)
        XARRAY_PUSH(&prefixes, span_of(xformat("%s=", name->data)));
    rehearsal->prefixes = spans_of(prefixes);
    struct texts variables = {0};
    for (size_t i = 0; i < callers.count; i++)
        if (rehearsal_depends_on(rehearsal, callers.items[i]))
            XARRAY_PUSH(&variables, callers.items[i]);
    rehearsal->variables = spans_of(variables);
}

/* ---- Paths. ---- */

struct marked_path {
    struct table_entry entry;
    struct path_mark mark;
    const char *path;
};

/* Perl tries hundreds of paths for its modules. A directory that has long been left alone can stand
 * for all that is absent below it. If the absent `path` has such a directory, fills in `marked`. */
static bool mark_quiet_ancestor(struct marked_path *marked, const char *path, int64_t began)
{
    struct stat status;
    if (path[0] != '/' || lstat(path, &status) == 0)
        return false;
    do
        path = xstring(path_parent(span_of(path)));
    while (*path && lstat(path, &status) != 0);
    marked->path = path;
    return path_mark_read(&marked->mark, path, true) && S_ISDIR(marked->mark.mode) &&
           marked->mark.ctime < began - QUIET_TIME;
}

/* Fills in `marked`. Fails unless the mark shows what the wrapper found, and is old enough to show
 * any later change. */
static bool mark_dependency(struct marked_path *marked, const struct dependency *dependency,
                            int64_t began)
{
    const struct path_state *found = &dependency->state;
    const struct path_mark *mark = &marked->mark;
    if (found->kind == PATH_ABSENT && mark_quiet_ancestor(marked, dependency->path, began))
        return true;
    marked->path = dependency->path;
    if (!path_mark_read(&marked->mark, dependency->path, dependency->opened))
        return false;
    if (found->kind == PATH_ABSENT)
        return !mark->mode;
    return mark->device == found->stamp.device && mark->inode == found->stamp.inode &&
           mark->ctime < began - SETTLING_TIME;
}

static void add_paths(struct rehearsal *rehearsal, const struct trace *trace, int64_t began)
{
    struct table listed = {0};
    struct texts paths = {0};
    struct buffer marks = {0};
    ARRAY_FOREACH (const struct dependency, dependency, &trace->dependencies) {
        struct marked_path *marked = NEW(struct marked_path);
        if (!mark_dependency(marked, dependency, began))
            rehearsal->is_lasting = false;
        struct span path = span_of(marked->path);
        if (table_find(&listed, path))
            continue;
        if (marked->mark.ctime)
            table_add(&listed, marked, path);
        XARRAY_PUSH(&paths, path);
        buffer_append(&marks, &marked->mark, sizeof marked->mark);
    }
    rehearsal->paths = spans_of(paths);
    rehearsal->marks = xspan(&marks);
}

/* ---- The whole rehearsal. ---- */

static bool names_temporary_file(struct spans texts)
{
    for (size_t i = 0; i < texts.count; i++)
        if (span_contains(texts.items[i], TEMPORARY_ALIAS))
            return true;
    return false;
}

/* Sets what the wrapper has given to the driver and has said, unless a client cannot repeat that.
 */
static void add_outcome(struct rehearsal *rehearsal, struct spans callers)
{
    struct buffer printed = {0};
    struct buffer log = {0};
    struct spans changes = list_changes(callers);
    if (!file_read(PRINTED, &printed) || printed.size || !file_read(TRACED_ERRORS, &log) ||
        !span_contains(xspan(&log), DRIVER_MESSAGES) ||
        names_temporary_file(spans_of(run.command)) || names_temporary_file(changes))
        return;
    rehearsal->driver = spans_of(run.command);
    rehearsal->executable = span_of(run.executable);
    rehearsal->changes = changes;
    rehearsal->log = xspan(&log);
}

static struct rehearsal rehearse(struct spans command, struct spans callers, int status,
                                 const char *directory)
{
    struct string_list arguments = {0};
    for (size_t i = 0; i < command.count; i++)
        XARRAY_PUSH(&arguments, xstring(command.items[i]));
    XARRAY_PUSH(&arguments, NULL);
    const struct traced_child child = {
        .launch = {arguments.items, wrappers_environment(callers, status), PRINTED, TRACED_ERRORS},
        .temporary = directory,
        .work_directory = directory,
        .should_stop = should_stop};
    run.reader = (struct event_reader){.records_real_paths = true, .observe_rehearsal = observe};
    run.deadline = clock_now() + TIME_LIMIT;
    /* This variable makes Perl load code that no script names. */
    run.is_refused = !run.is_single_use && find_variable(callers, span_of("PERL5OPT")).data;
    event_reader_note_variable(&run.reader, "PERL5OPT");

    int exit_code;
    struct error ignored;
    int64_t began = clock_wall();
    trace_begin(directory);
    bool was_followed = traced_child_run(&child, &run.reader, &exit_code, &ignored);
    const struct trace *trace = trace_end();

    struct rehearsal rehearsal = {.is_lasting = clock_now() <= run.deadline};
    if (was_followed && trace_is_stable() && !should_stop(NULL) && run.has_run_driver &&
        exit_code == status)
        add_outcome(&rehearsal, callers);
    add_variables(&rehearsal, callers);
    add_paths(&rehearsal, trace, began);
    return rehearsal;
}

int rehearsal_serve(void)
{
    struct channel channel = {.fd = WORKER_CONTROL_FD};
    struct frame frame;
    struct spans command;
    struct spans callers;
    struct error error;
    char runtime[PATH_MAX];
    if (!channel_receive(&channel, &frame, NEVER, &error) ||
        !get_list(&frame.document, get_field(frame.body, "command"), &command) || !command.count ||
        !get_list(&frame.document, get_field(frame.body, "environment"), &callers) ||
        !places_runtime(runtime, &error))
        return EXIT_FAILURE;
    char *directory = mkdtemp(xformat("%s/rehearsal-XXXXXX", runtime));
    if (!directory)
        return EXIT_FAILURE;
    int exit_status = EXIT_FAILURE;
    if (temporary_set_alias(directory)) {
        int status = (int)get_int(get_field(frame.body, "status"));
        run.is_single_use = get_bool(get_field(frame.body, "is_single_use"));
        struct rehearsal rehearsal = rehearse(command, callers, status, directory);
        struct writer writer = {0};
        frame_begin(&writer, "rehearsal", 0);
        rehearsal_put(&writer, &rehearsal);
        if (channel_send(&channel, &writer, NEVER, &error))
            exit_status = EXIT_SUCCESS;
    }
    directory_remove(directory);
    return exit_status;
}
