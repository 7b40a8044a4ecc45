#include "server/worker/snapshot/program/step.h"

#include <fcntl.h>
#include <glob.h>

#include "common/descriptor.h"
#include "common/files.h"
#include "server/base/alloc.h"

bool step_reads_source(const struct step *step)
{
    return step->description.method == PAUSE_IN_GCC_BUFFER ||
           step->description.method == PAUSE_IN_CLANG_BUFFER;
}

void step_note_file(struct step *step, const struct event *event, const char *path)
{
    struct used_file *file = NULL;
    ARRAY_FOREACH (struct used_file, known, &step->used_files)
        if (strcmp(known->path, path) == 0)
            file = known;
    if (!file) {
        XARRAY_PUSH(&step->used_files, (struct used_file){.path = xstring(span_of(path))});
        file = &step->used_files.items[step->used_files.count - 1];
    }
    if (event->kind != EVENT_EXAMINED)
        file->is_opened = true;
    if (event->kind == EVENT_WRITTEN)
        file->is_written = true;
    if (event->kind == EVENT_RESOLVED)
        step->knows_job = true;
}

const char *step_own_file(const struct step *step, const char *ending)
{
    return xformat("%s%s", step->own_files, ending);
}

/* ---- Orders for a child. ---- */

static bool send_order(int link, struct step_message order, const char *path)
{
    return path_copy(order.path, span_of(path)) && step_link_send(link, &order);
}

static bool order_open(const struct step *step, struct open_file file)
{
    struct step_message order = {ORDER_OPEN, .open = {file.fd, file.flags, file.offset}};
    return send_order(step->child, order, file.path);
}

/* Returns the path of the text that the child is to read, or NULL. A step finds the source where
 * the caller has it, which may change at any time, so the tracer works from a copy. */
static const char *provide_input(const struct step *step)
{
    if (step->description.method == PAUSE_AT_START)
        return "";
    if (!step_reads_source(step))
        return step->description.input;
    const char *copy = step_own_file(step, ".source");
    if (!file_replace(copy, step->input))
        return NULL;
    return copy;
}

bool step_start_child(const struct step *step, const struct open_files *files)
{
    enum { CREATE = O_WRONLY | O_CREAT | O_APPEND };
    const struct driven_program *program = step->program;
    const struct open_file standard_files[] = {
        {TEMPORARY_ALIAS_FD, O_PATH | O_DIRECTORY, 0, program->directory},
        {AT_FDCWD, 0, 0, step->command.cwd},
        {EVENTS_FD, O_WRONLY | O_APPEND, 0, program->events},
        {STDOUT_FILENO, CREATE, 0, step_own_file(step, STEP_OUTPUT_ENDING)},
        {STDERR_FILENO, CREATE, 0, step_own_file(step, STEP_ERRORS_ENDING)},
    };
    const char *input = provide_input(step);
    if (!input ||
        !send_order(step->child, (struct step_message){ORDER_ENTER, .group = program->group},
                    program->directory))
        return false;
    for (size_t i = 0; i < COUNT_OF(standard_files); i++)
        if (!order_open(step, standard_files[i]))
            return false;
    for (size_t i = 0; files && i < files->count; i++)
        if (!order_open(step, files->items[i]))
            return false;
    struct step_message go = {ORDER_GO, .go = {step->number, PAUSE_NEVER, step->cut, LOCKS_WAIT}};
    if (step->runs_beside)
        go.go.locks = LOCKS_IGNORE;
    else if (step->may_guess)
        go.go.locks = LOCKS_GUESS;
    if (step->will_pause)
        go.go.method = step->description.method;
    return send_order(step->child, go, input);
}

/* ---- Orders for a proxy. ---- */

static void list_job_files(struct string_list *paths)
{
    glob_t found = {0};
    glob(TEMPORARY_ALIAS "/*", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        XARRAY_PUSH(paths, found.gl_pathv[i]);
}

bool step_fork(struct step *step)
{
    int pair[2];
    if (!step_link_open(pair))
        return false;
    list_job_files(&step->earlier_files);
    step->child = pair[0];
    bool is_ordered = send_order(step->proxy, (struct step_message){.kind = ORDER_FORK}, "") &&
                      descriptor_send(step->proxy, pair[1]);
    close(pair[1]);
    return is_ordered && step_start_child(step, NULL);
}

static void dismiss_proxy(struct step *step, struct step_message order, const char *path)
{
    send_order(step->proxy, order, path);
    close(step->proxy);
    step->proxy = -1;
}

void step_run_plainly(struct step *step)
{
    struct step_message run = {ORDER_RUN, .is_driver = step->description.is_driver};
    dismiss_proxy(step, run, "");
}

void step_end_proxy(struct step *step, int status, bool prints)
{
    const char *printed = "";
    if (prints)
        printed = step->own_files;
    dismiss_proxy(step, (struct step_message){ORDER_EXIT, .status = status}, printed);
}

void step_undo(struct step *step)
{
    ARRAY_FOREACH (const struct used_file, file, &step->used_files)
        if (file->is_written)
            unlink(file->path);
    ARRAY_FREE(&step->used_files);
    step->child_pid = 0;
}
