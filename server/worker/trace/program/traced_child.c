#include "server/worker/trace/program/traced_child.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/programs.h"
#include "common/units.h"
#include "protocol/channel.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/trace/program/known_code.h"
#include "server/worker/trace/program/step_link.h"
#include "server/worker/trace/trace.h"

#define EVENTS TEMPORARY_ALIAS "/events"
/* A link to the tracer, whose real path may hold a space, which LD_PRELOAD cannot express. */
#define TRACER TEMPORARY_ALIAS "/tracer.so"
/* The events are first read soon after the start, so that even a short program's libraries are
 * checked while the program still runs. */
#define FIRST_WATCH_INTERVAL (4 * MILLISECOND)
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

static const char *const *add_tracer_variables(const struct traced_child *child,
                                               const char *real_directory,
                                               const struct event_reader *reader)
{
    struct string_list list = {0};
    for (const char *const *entry = child->launch.environment; *entry; entry++)
        XARRAY_PUSH(&list, *entry);
    if (child->driver)
        XARRAY_PUSH(&list, xformat(TRACED_STEPS_VARIABLE "=%s", child->driver->programs));
    if (reader->scratch)
        XARRAY_PUSH(&list, xformat(TRACED_SCRATCH_VARIABLE "=%s", reader->scratch));
    XARRAY_PUSH(&list, xformat(TRACED_DIRECTORY_VARIABLE "=%s", real_directory));
    XARRAY_PUSH(&list, "LD_PRELOAD=" TRACER);
    /* A rehearsed wrapper may test any variable, and so sees the caller's own values. */
    if (!reader->observe_rehearsal) {
        XARRAY_PUSH(&list, "TMPDIR=" TEMPORARY_ALIAS);
        /* The host compiler may really be ccache, whose cache must not enter the manifest. */
        XARRAY_PUSH(&list, "CCACHE_DISABLE=1");
        XARRAY_PUSH(&list, "CCACHE_CONFIGPATH=/dev/null");
        XARRAY_PUSH(&list, "CCACHE_DIR=" TEMPORARY_ALIAS);
    }
    XARRAY_PUSH(&list, NULL);
    return list.items;
}

/* Starts the program under the tracer, and opens `reader->fd`. With a driver, also sets
 * `*steps_socket`. The trace must be paused. */
static bool start(const struct traced_child *child, struct event_reader *reader,
                  struct process_group *group, int *steps_socket, struct error *error)
{
    char tracer[PATH_MAX];
    if (!programs_library(TRACER_LIBRARY, tracer, error))
        return error_set(error, ERROR_HANDBACK, "%s", error->text);
    known_code_load(child->work_directory);

    char *real_directory = realpath(child->temporary, NULL);
    int events;
    int pair[2] = {-1, -1};
    if (!real_directory || (symlink(tracer, TRACER) != 0 && errno != EEXIST) ||
        (child->driver && !step_link_open(pair)) || !open_events(&events, &reader->fd))
        return error_errno(error, ERROR_HANDBACK, "cannot use %s", child->temporary);
    struct launch launch = child->launch;
    launch.environment = add_tracer_variables(child, real_directory, reader);
    bool has_started =
        process_group_start(group, &launch, (struct tracer_descriptors){events, pair[1]}, error);
    close(events);
    if (!has_started) {
        close(reader->fd);
        return false;
    }
    if (child->driver) {
        close(pair[1]);
        *steps_socket = pair[0];
        child->driver->begin(&(struct driven_program){pair[0], group->leader, reader,
                                                      real_directory, EVENTS, launch.errors});
    }
    return true;
}

/* ---- While the program runs. ---- */

/* `reported` is the size that the daemon was last told. */
static void report_memory(uint64_t size, uint64_t *reported)
{
    if (size <= *reported + MEMORY_STEP && size + MEMORY_STEP >= *reported)
        return;
    struct writer writer = {0};
    struct error ignored;
    *reported = size;
    frame_begin(&writer, "memory", 0);
    put_uint(put_key(&writer, "size"), size);
    channel_send(&(struct channel){.fd = WORKER_CONTROL_FD}, &writer, NEVER, &ignored);
}

/* Waits for `interval`, or until a child of the job has ended. */
static void wait_briefly(const struct traced_child *child, int child_signals, int64_t interval)
{
    int64_t deadline = clock_now() + interval;
    if (child->driver)
        child->driver->serve(child_signals, deadline);
    else
        poll(&(struct pollfd){child_signals, POLLIN, 0}, 1, deadline_timeout(deadline));
    struct signalfd_siginfo ignored;
    while (read(child_signals, &ignored, sizeof ignored) > 0)
        continue;
}

/* Reads events until the program ends, or until its result is known to be of no use.
 * `child_signals` is a descriptor for SIGCHLD. */
static bool watch(const struct traced_child *child, struct event_reader *reader, pid_t program,
                  int child_signals, int *status, struct error *error)
{
    uint64_t reported_memory = 0;
    bool has_exited = false;
    for (int64_t interval = FIRST_WATCH_INTERVAL;; interval = WATCH_INTERVAL) {
        if (!has_exited)
            has_exited = waitpid(program, status, WNOHANG) == program;
        if (has_exited && !WIFEXITED(*status))
            return error_set(error, ERROR_WORKER_LOST, "%s died: %s", child->launch.arguments[0],
                             strsignal(WTERMSIG(*status)));
        bool has_ended = has_exited && !(child->driver && child->driver->is_busy());
        event_reader_catch_up(reader, has_ended);
        if (reader->obstacle)
            return error_set(error, ERROR_HANDBACK, "%s", reader->obstacle);
        if (has_ended && child->driver)
            child->driver->end();
        if (has_ended || reader->left_scratch)
            return true;
        if (child->should_stop && child->should_stop(child->context))
            return true;

        uint64_t memory = event_reader_memory(reader);
        if (child->reports_memory)
            report_memory(memory, &reported_memory);
        if (child->memory && memory > child->memory)
            return error_set(error, ERROR_LIMIT, JOB_MEMORY_EXCEEDED,
                             units_size(child->memory).text);
        wait_briefly(child, child_signals, interval);
    }
}

bool traced_child_run(const struct traced_child *child, struct event_reader *reader, int *exit_code,
                      struct error *error)
{
    struct process_group group;
    int steps_socket = -1;
    bool was_paused = trace_pause(true);
    bool has_started = start(child, reader, &group, &steps_socket, error);
    trace_pause(was_paused);
    if (!has_started)
        return false;

    record_current()->ran_program = true;
    sigset_t child_signal;
    sigset_t earlier_mask;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &earlier_mask);
    int child_signals = signalfd(-1, &child_signal, SFD_NONBLOCK | SFD_CLOEXEC);
    event_reader_expect(reader, child->launch.arguments[0], group.program);
    int status = 0;
    bool followed = watch(child, reader, group.program, child_signals, &status, error);
    process_group_end(&group);
    sigprocmask(SIG_SETMASK, &earlier_mask, NULL);
    close(child_signals);
    close(reader->fd);
    if (child->driver)
        close(steps_socket);

    *exit_code = WEXITSTATUS(status);
    known_code_save(child->work_directory);
    return followed;
}
