#include "server/worker/trace/program/traced_run.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/programs.h"
#include "common/units.h"
#include "protocol/channel.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/trace/program/event_reader.h"
#include "server/worker/trace/program/known_code.h"
#include "server/worker/trace/program/locale_files.h"
#include "server/worker/trace/program/process_group.h"
#include "server/worker/trace/trace.h"

#define EVENTS TEMPORARY_ALIAS "/events"
#define ERRORS TEMPORARY_ALIAS "/errors"
#define TRACER TEMPORARY_ALIAS "/tracer.so" /* LD_PRELOAD cannot name a path with a space */
#define WATCH_INTERVAL (20 * MILLISECOND)

enum { MEMORY_STEP = 32 << 20 };

/* ---- Setting the stage. ---- */

/* Line information has the time of the source, so that is always the same. */
static bool place_in_scratch(const struct request *request, const char *directory,
                             struct event_reader *reader)
{
    reader->scratch = xformat("%s" SCRATCH_ROOT, directory);
    char *path = xformat("%s/%.*s", reader->scratch, SPAN_ARG(path_base(request->real_name)));
    reader->works_in_scratch = span_is(request->cwd, SCRATCH_ROOT);
    return directory_create(reader->scratch) && file_replace(path, request->source) &&
           utimensat(AT_FDCWD, path, (struct timespec[2]){{0}}, 0) == 0 &&
           (!reader->works_in_scratch || chdir(reader->scratch) == 0);
}

static bool open_events(struct event_reader *reader)
{
    int fd = open(EVENTS, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    reader->fd = open(EVENTS, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && reader->fd >= 0 && dup2(fd, EVENTS_FD) == EVENTS_FD;
}

static bool prepare(const struct traced_run *run, const char *directory,
                    struct event_reader *reader, struct error *error)
{
    char tracer[PATH_MAX];
    if (!programs_library(TRACER_LIBRARY, tracer, error))
        return error_set(error, ERROR_HANDBACK, "%s", error->text);
    known_code_load(run->work_directory);
    return (directory && symlink(tracer, TRACER) == 0 && open_events(reader) &&
            fcntl(WORKER_CONTROL_FD, F_SETFD, FD_CLOEXEC) == 0 &&
            (!request_is_in_scratch(run->request) ||
             place_in_scratch(run->request, directory, reader))) ||
           error_errno(error, ERROR_HANDBACK, "cannot use %s", run->temporary);
}

/* The key has the source as the caller read it. This look is traced, so any later change shows. */
static bool has_source(const struct request *request, struct error *error)
{
    struct buffer text = {0};
    char real[PATH_MAX];
    char *name = xstring(request->name);
    if (!file_read(name, &text) || !realpath(name, real))
        return error_errno(error, ERROR_HANDBACK, "cannot read %s", name);
    return (span_equal(xspan(&text), request->source) && span_is(request->real_name, real)) ||
           error_set(error, ERROR_HANDBACK, "%s has changed since it was asked for", name);
}

static char **make_environment(const struct request *request, const char *directory,
                               const struct event_reader *reader)
{
    struct buffer list = {0};
    for (size_t i = 0; i < request->toolchain.environment.count; i++)
        strings_push(&list, xstring(request->toolchain.environment.items[i]));
    if (request->time_zone.data)
        strings_push(&list, xformat("TZ=%.*s", SPAN_ARG(request->time_zone)));
    if (request->pwd.data && request->traits & TRAIT_DIRECTORY)
        strings_push(&list, xformat(TRACED_PWD_VARIABLE "=%.*s", SPAN_ARG(request->pwd)));
    if (reader->scratch)
        strings_push(&list, xformat(TRACED_SCRATCH_VARIABLE "=%s", reader->scratch));
    strings_push(&list, xformat(TRACED_DIRECTORY_VARIABLE "=%s", directory));
    strings_push(&list, "TMPDIR=" TEMPORARY_ALIAS);
    strings_push(&list, "LD_PRELOAD=" TRACER);
    /* ccache may stand in for the host compiler, and its cache would be in the manifest. */
    strings_push(&list, "CCACHE_DISABLE=1");
    strings_push(&list, "CCACHE_CONFIGPATH=/dev/null");
    strings_push(&list, "CCACHE_DIR=" TEMPORARY_ALIAS);
    strings_push(&list, NULL);
    return (char **)(void *)xspan(&list).data;
}

/* ---- Watching it. ---- */

static bool check_memory(const struct traced_run *run, uint64_t size, struct error *error)
{
    static uint64_t reported;
    if (run->reports_memory && (size > reported + MEMORY_STEP || size + MEMORY_STEP < reported)) {
        struct writer writer = {0};
        reported = size;
        frame_begin(&writer, "memory", 0);
        put_uint(put_key(&writer, "size"), size);
        channel_send(&(struct channel){.fd = WORKER_CONTROL_FD}, &writer, NEVER, error);
    }
    return !run->memory || size <= run->memory ||
           error_set(error, ERROR_LIMIT, JOB_MEMORY_EXCEEDED, units_size(run->memory).text);
}

/* Stops early if the answer will be of no use. The processes end with the job. */
static bool watch(const struct traced_run *run, struct event_reader *reader, pid_t program,
                  int *status, struct error *error)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    for (;;) {
        bool has_ended = waitpid(program, status, WNOHANG) == program;
        if (has_ended && !WIFEXITED(*status))
            return error_set(error, ERROR_WORKER_LOST, "%s died: %s", run->arguments[0],
                             strsignal(WTERMSIG(*status)));
        event_reader_catch_up(reader, has_ended);
        if (reader->obstacle)
            return error_set(error, ERROR_HANDBACK, "%s", reader->obstacle);
        if (has_ended || reader->left_scratch || run->is_pointless(run->request))
            return true;
        if (!check_memory(run, event_reader_memory(reader), error))
            return false;
        sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = WATCH_INTERVAL});
    }
}

/* These are about the terminal, the make that is running, or where temporary files go. */
static bool has_effect(struct span variable)
{
    static const char *const idle[] = {"COLORTERM", "COLUMNS", "MAKEFLAGS", "NOCOLOR",
                                       "NO_COLOR",  "TEMP",    "TEMPDIR",   "TERM",
                                       "TERM_URLS", "TMP",     "TZ"};
    return span_index(variable, idle, COUNT_OF(idle)) == COUNT_OF(idle);
}

static struct spans variables_with_effect(const struct event_reader *reader)
{
    struct spans names = {(struct span *)(void *)reader->variables.data, 0};
    for (size_t i = 0; i < xspan(&reader->variables).size / sizeof(struct span); i++)
        if (has_effect(names.items[i]))
            names.items[names.count++] = names.items[i];
    return names;
}

bool traced_run(const struct traced_run *run, struct result *result, struct error *error)
{
    struct event_reader reader = {0};
    bool was_paused = trace_pause(true);
    const char *directory = realpath(run->temporary, NULL);
    bool prepared = prepare(run, directory, &reader, error);
    trace_pause(was_paused);
    if (!prepared || (!reader.scratch && !has_source(run->request, error)))
        return false;

    int errors = open(ERRORS, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    pid_t program = process_group_start(
        run->arguments, make_environment(run->request, directory, &reader), errors, error);
    int status = 0;
    if (program < 0)
        return false;
    event_reader_expect(&reader, run->arguments[0], program);
    if (!watch(run, &reader, program, &status, error))
        return false;

    struct buffer log = {0};
    if (!file_read(ERRORS, &log))
        return error_errno(error, ERROR_HANDBACK, "cannot use %s", run->temporary);
    if (log.size)
        locale_files_trace(run->request->toolchain.environment);
    trace_pause(true);
    known_code_save(run->work_directory);
    trace_pause(was_paused);
    *result = (struct result){status ? VERDICT_SOURCE : VERDICT_OK, WEXITSTATUS(status),
                              .log = xspan(&log), .variables = variables_with_effect(&reader)};
    if (reader.left_scratch)
        result_withhold(result, "an include leaves its scratch directory");
    return true;
}
