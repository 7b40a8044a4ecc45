#include "server/worker/trace/program/traced_child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/programs.h"
#include "common/units.h"
#include "protocol/channel.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/trace/program/known_code.h"
#include "server/worker/trace/trace.h"

#define EVENTS TEMPORARY_ALIAS "/events"
/* A link to the tracer, whose real path may hold a space, which LD_PRELOAD cannot express. */
#define TRACER TEMPORARY_ALIAS "/tracer.so"
#define WATCH_INTERVAL (20 * MILLISECOND)

/* The daemon is told the program's memory use whenever that has changed by this much. */
enum { MEMORY_STEP = 32 << 20 };

/* ---- Before the program starts. ---- */

/* Creates an empty events file, and opens it for the program and for the reader. An earlier file
 * is removed, not truncated, because a resumed job shares its files with the snapshot by hard
 * links. */
static bool open_events(int *write_end, int *read_end)
{
    unlink(EVENTS);
    *write_end = open(EVENTS, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (*write_end < 0)
        return false;
    *read_end = open(EVENTS, O_RDONLY | O_CLOEXEC);
    if (*read_end < 0)
        close(*write_end);
    return *read_end >= 0;
}

static const char *const *add_tracer_variables(const char *const *environment,
                                               const char *real_directory, const char *scratch)
{
    struct string_list list = {0};
    for (; *environment; environment++)
        XARRAY_PUSH(&list, *environment);
    if (scratch)
        XARRAY_PUSH(&list, xformat(TRACED_SCRATCH_VARIABLE "=%s", scratch));
    XARRAY_PUSH(&list, xformat(TRACED_DIRECTORY_VARIABLE "=%s", real_directory));
    XARRAY_PUSH(&list, "TMPDIR=" TEMPORARY_ALIAS);
    XARRAY_PUSH(&list, "LD_PRELOAD=" TRACER);
    /* The host compiler may really be ccache, whose cache must not enter the manifest. */
    XARRAY_PUSH(&list, "CCACHE_DISABLE=1");
    XARRAY_PUSH(&list, "CCACHE_CONFIGPATH=/dev/null");
    XARRAY_PUSH(&list, "CCACHE_DIR=" TEMPORARY_ALIAS);
    XARRAY_PUSH(&list, NULL);
    return list.items;
}

/* Starts the program under the tracer, and opens `reader->fd`. The trace must be paused. */
static bool start(const struct traced_child *child, struct event_reader *reader,
                  struct process_group *group, struct error *error)
{
    char tracer[PATH_MAX];
    if (!programs_library(TRACER_LIBRARY, tracer, error))
        return error_set(error, ERROR_HANDBACK, "%s", error->text);
    known_code_load(child->work_directory);

    char real_directory[PATH_MAX];
    int events;
    if (!realpath(child->temporary, real_directory) ||
        (symlink(tracer, TRACER) != 0 && errno != EEXIST) || !open_events(&events, &reader->fd))
        return error_errno(error, ERROR_HANDBACK, "cannot use %s", child->temporary);
    struct launch launch = child->launch;
    launch.environment = add_tracer_variables(launch.environment, real_directory, reader->scratch);
    bool has_started = process_group_start(group, &launch, events, error);
    close(events);
    if (!has_started)
        close(reader->fd);
    return has_started;
}

/* ---- While the program runs. ---- */

static void report_memory(uint64_t size)
{
    static uint64_t reported;
    if (size <= reported + MEMORY_STEP && size + MEMORY_STEP >= reported)
        return;
    struct writer writer = {0};
    struct error ignored;
    reported = size;
    frame_begin(&writer, "memory", 0);
    put_uint(put_key(&writer, "size"), size);
    channel_send(&(struct channel){.fd = WORKER_CONTROL_FD}, &writer, NEVER, &ignored);
}

/* Reads events until the program ends, or until its result is known to be of no use. The signal in
 * `child_signal` must be blocked. */
static bool watch(const struct traced_child *child, struct event_reader *reader, pid_t program,
                  const sigset_t *child_signal, int *status, struct error *error)
{
    for (;;) {
        bool has_ended = waitpid(program, status, WNOHANG) == program;
        if (has_ended && !WIFEXITED(*status))
            return error_set(error, ERROR_WORKER_LOST, "%s died: %s", child->launch.arguments[0],
                             strsignal(WTERMSIG(*status)));
        event_reader_catch_up(reader, has_ended);
        if (reader->obstacle)
            return error_set(error, ERROR_HANDBACK, "%s", reader->obstacle);
        if (has_ended || reader->left_scratch)
            return true;
        if (child->should_stop && child->should_stop(child->context))
            return true;

        uint64_t memory = event_reader_memory(reader);
        if (child->reports_memory)
            report_memory(memory);
        if (child->memory && memory > child->memory)
            return error_set(error, ERROR_LIMIT, JOB_MEMORY_EXCEEDED,
                             units_size(child->memory).text);
        sigtimedwait(child_signal, NULL, &(struct timespec){.tv_nsec = WATCH_INTERVAL});
    }
}

bool traced_child_run(const struct traced_child *child, struct event_reader *reader, int *exit_code,
                      struct error *error)
{
    struct process_group group;
    bool was_paused = trace_pause(true);
    bool has_started = start(child, reader, &group, error);
    trace_pause(was_paused);
    if (!has_started)
        return false;

    record_current()->ran_program = true;
    sigset_t child_signal;
    sigset_t earlier_mask;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &earlier_mask);
    event_reader_expect(reader, child->launch.arguments[0], group.program);
    int status = 0;
    bool followed = watch(child, reader, group.program, &child_signal, &status, error);
    process_group_end(&group);
    sigprocmask(SIG_SETMASK, &earlier_mask, NULL);
    close(reader->fd);

    *exit_code = WEXITSTATUS(status);
    known_code_save(child->work_directory);
    return followed;
}
