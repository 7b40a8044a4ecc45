#include "server/toolchain/warm_parent.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/process.h"

#include "server/base/log.h"
#include "server/base/task.h"

/* Loading a compiler reads some hundred megabytes, maybe from a busy network file system. */
enum { LOAD_TIMEOUT_MILLISECONDS = 120000 };

/* A parent has a reference from its owner, its process handle, its timer and each of its jobs. */
struct parent {
    struct refcount refcount;
    uv_process_t process;
    bool running; /* and so on the `living` list */
    LIST_ENTRY(parent) link;
    bool was_stopped;
    uv_timer_t timer;
    struct stream *control;
    parent_callback *callback; /* NULL once retired */
    void *owner;
    uint64_t serial;
    char *scratch;
    unsigned jobs; /* that are running in its children, or in children of its snapshots */
};

static struct parent_settings settings;
static LIST_HEAD(, parent) living;

void parents_open(const struct parent_settings *chosen)
{
    settings = *chosen;
}

static void destroy(struct refcount *refcount)
{
    struct parent *parent = (struct parent *)refcount;
    /* A worker that was killed has not removed its directory. */
    task_remove_directory(parent->scratch);
    free(parent);
}

static void release_handle(uv_handle_t *handle)
{
    release(handle->data);
}

static void kill_process(struct parent *parent)
{
    if (parent->running)
        uv_process_kill(&parent->process, SIGKILL);
}

static void report(struct parent *parent, struct packet *packet, const struct error *error)
{
    if (parent->callback)
        parent->callback(parent->owner, packet, error);
}

static void on_exit_status(uv_process_t *process, int64_t status, int signal)
{
    struct parent *parent = process->data;
    parent->running = false;
    LIST_REMOVE(parent, link);
    if (parent->callback)
        log_line("worker %d ended with status %" PRId64 ", signal %d", process->pid, status,
                 signal);
    uv_close((uv_handle_t *)process, release_handle);
}

static void on_control_packet(void *owner, struct packet *packet)
{
    struct parent *parent = owner;
    struct error error;
    if (span_is(packet->frame.type, "spare")) /* only a snapshot's spare is accounted for */
        return;
    uv_timer_stop(&parent->timer);
    if (frame_is_error(&packet->frame, &error))
        report(parent, NULL, &error);
    else
        report(parent, packet, NULL);
}

static void on_control_end(void *owner, const struct error *cause)
{
    struct error error;
    error_set(&error, ERROR_WORKER_LOST, "the worker ended unexpectedly (%s)", cause->text);
    report(owner, NULL, &error);
}

static void on_load_timeout(uv_timer_t *timer)
{
    struct error error;
    error_set(&error, ERROR_HANDBACK, "the worker did not load the compiler in time");
    report(timer->data, NULL, &error);
}

static int spawn(struct parent *parent, const struct toolchain_spec *spec, int control)
{
    uv_stdio_container_t stdio[WORKER_CONTROL_FD + 1] = {
        [STDOUT_FILENO] = {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        [STDERR_FILENO] = {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        [WORKER_CONTROL_FD] = {UV_INHERIT_FD, .data.fd = control},
    };
    uv_process_options_t options = {
        .file = settings.program,
        .args = (char *[]){(char *)settings.program, NULL},
        .env = helper_environment(spec),
        .exit_cb = on_exit_status,
        .stdio = stdio,
        .stdio_count = COUNT_OF(stdio),
    };
    if (!options.env)
        return UV_ENOMEM;
    int status = uv_spawn(uv_default_loop(), &parent->process, &options);
    free(options.env);
    parent->process.data = retain(parent);
    parent->running = status == 0;
    if (parent->running)
        LIST_INSERT_HEAD(&living, parent, link);
    else
        uv_close((uv_handle_t *)&parent->process, release_handle);
    return status;
}

struct parent *parent_start(const struct toolchain_spec *spec, struct span files,
                            parent_callback *callback, void *owner, struct error *error)
{
    static const struct stream_callbacks callbacks = {on_control_packet, on_control_end, NULL};
    static uint64_t serial;
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        error_errno(error, ERROR_HANDBACK, "cannot start a worker");
        return NULL;
    }
    struct parent *parent = NEW(struct parent);
    parent->refcount = (struct refcount){1, destroy};
    parent->callback = callback;
    parent->owner = owner;
    parent->serial = ++serial;
    if (*settings.scratch)
        parent->scratch = xformat("%s/%d.%" PRIu64, settings.scratch, getpid(), serial);
    else
        parent->scratch = xstring(span_of(""));
    uv_timer_init(uv_default_loop(), &parent->timer);
    parent->timer.data = retain(parent);
    parent->control = stream_open(pair[0], &callbacks, parent);
    int status = UV_EMFILE;
    if (parent->control)
        status = spawn(parent, spec, pair[1]);
    close(pair[1]);
    if (status != 0) {
        error_set(error, ERROR_HANDBACK, "cannot start %s: %s", settings.program,
                  uv_strerror(status));
        parent_retire(parent);
        return NULL;
    }
    struct writer writer = {0};
    worker_put_load(&writer, spec,
                    &(struct worker_setup){true, parent->scratch, settings.job_memory, files});
    stream_send(parent->control, &writer, NULL);
    uv_timer_start(&parent->timer, on_load_timeout, LOAD_TIMEOUT_MILLISECONDS, 0);
    return parent;
}

/* Kills a retired parent that has no jobs left. A worker holds nothing that is worth a clean exit,
 * and may be stopped or stuck in the compiler. */
static void kill_if_finished(struct parent *parent)
{
    if (!parent->callback && !parent->jobs)
        kill_process(parent);
}

void parent_retire(struct parent *parent)
{
    settings.retired(parent->serial);
    parent->callback = NULL;
    kill_if_finished(parent);
    stream_close(parent->control);
    uv_close((uv_handle_t *)&parent->timer, release_handle);
    release(parent);
}

void parents_kill(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (struct parent *parent = LIST_FIRST(&living); parent; parent = LIST_NEXT(parent, link))
        kill_process(parent);
}

void parents_close(void)
{
    int64_t deadline = clock_now() + 2 * SECOND;
    for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0 && clock_now() < deadline;)
        if (!pid)
            usleep(1000);
}

/* A parent must be seen stopped twice. A batch system that suspends a job stops the daemon too,
 * before the daemon can look a second time. */
void parents_continue(void)
{
    for (struct parent *parent = LIST_FIRST(&living); parent; parent = LIST_NEXT(parent, link)) {
        bool stopped = process_is_stopped(parent->process.pid);
        if (stopped && parent->was_stopped) {
            log_line("worker %d was stopped by a signal; continuing it", parent->process.pid);
            uv_process_kill(&parent->process, SIGCONT);
        }
        parent->was_stopped = stopped && !parent->was_stopped;
    }
}

uint64_t parent_serial(const struct parent *parent)
{
    return parent->serial;
}

bool parent_is_serving(const struct parent *parent)
{
    return parent->callback;
}

int parent_pid(const struct parent *parent)
{
    return parent->process.pid;
}

const struct stream *parent_control(const struct parent *parent)
{
    assert(parent_is_serving(parent));
    return parent->control;
}

void parent_report_failure(struct parent *parent, const struct error *error)
{
    report(parent, NULL, error);
}

void parent_begin_job(struct parent *parent)
{
    assert(parent_is_serving(parent));
    retain(parent);
    parent->jobs++;
}

void parent_end_job(struct parent *parent)
{
    assert(parent->jobs > 0);
    parent->jobs--;
    kill_if_finished(parent);
    release(parent);
}
