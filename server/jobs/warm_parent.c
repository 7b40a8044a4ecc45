#include "server/jobs/warm_parent.h"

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
#include "common/units.h"
#include "protocol/channel.h"
#include "server/base/log.h"
#include "server/base/task.h"

/* In milliseconds. Loading reads some hundred megabytes, maybe from a busy network file system. */
enum { LOAD_TIMEOUT = 120000, FORK_TIMEOUT = 10000 };

/* Counted by its owner, its process, its timer and each of its children. */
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
    unsigned children;
};

/* The process that does one job. Until it has `begun`, a failure is its parent's. */
struct worker_child {
    uv_timer_t timer;
    struct parent *parent;
    struct stream *stream;
    LIST_ENTRY(worker_child) link;
    int64_t time_limit;
    bool of_snapshot;
    bool begun;
    const struct child_callbacks *callbacks;
    void *owner;
};

static struct parent_settings settings;
static LIST_HEAD(, parent) living;
static LIST_HEAD(, worker_child) children;

void parents_open(const struct parent_settings *chosen)
{
    settings = *chosen;
}

static void destroy(struct refcount *refcount)
{
    struct parent *parent = (struct parent *)refcount;
    /* A worker removes its own directory, unless it was killed. */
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
    bool failed = frame_is_error(&packet->frame, &error);
    uv_timer_stop(&parent->timer);
    report(parent, failed ? NULL : packet, failed ? &error : NULL);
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
    parent->scratch = *settings.scratch
                          ? xformat("%s/%d.%" PRIu64, settings.scratch, getpid(), serial)
                          : xstring(span_of(""));
    uv_timer_init(uv_default_loop(), &parent->timer);
    parent->timer.data = retain(parent);
    parent->control = stream_open(pair[0], &callbacks, parent);
    int status = parent->control ? spawn(parent, spec, pair[1]) : UV_EMFILE;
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
    uv_timer_start(&parent->timer, on_load_timeout, LOAD_TIMEOUT, 0);
    return parent;
}

/* It holds nothing worth a clean exit, and may be stopped or stuck in the compiler. */
static void kill_if_finished(struct parent *parent)
{
    if (!parent->callback && !parent->children)
        kill_process(parent);
}

void parent_retire(struct parent *parent)
{
    parent->callback = NULL;
    kill_if_finished(parent);
    stream_close(parent->control);
    uv_close((uv_handle_t *)&parent->timer, release_handle);
    release(parent);
}

void parents_kill(void)
{
    static const struct error stopping = {ERROR_HANDBACK, "the daemon is stopping"};
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    while (!LIST_EMPTY(&children))
        worker_child_kill(LIST_FIRST(&children), &stopping);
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

/* A batch system that suspends a job stops the daemon too, before it can look a second time. */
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

static void free_child(uv_handle_t *timer)
{
    struct worker_child *child = (struct worker_child *)timer;
    release(child->parent);
    free(child);
}

static void finish(struct worker_child *child, struct packet *packet, const struct error *error)
{
    LIST_REMOVE(child, link);
    stream_close(child->stream);
    uv_close((uv_handle_t *)&child->timer, free_child);
    assert(child->parent->children > 0);
    child->parent->children--;
    kill_if_finished(child->parent);
    child->callbacks->ended(child->owner, packet, error);
}

/* What forked this job, or should have, is of no use for the next. */
static void lose_forker(struct worker_child *child, const char *what, const char *cause)
{
    struct error error;
    error_set(&error, child->of_snapshot ? ERROR_DISCONNECTED : ERROR_WORKER_LOST,
              "the worker %s%s", what, cause);
    if (!child->of_snapshot)
        report(child->parent, NULL, &error);
    finish(child, NULL, &error);
}

static void fail_parent(struct worker_child *child, const char *cause)
{
    char *remark = xformat(" (%s)", cause);
    lose_forker(child, "did not start the job", remark);
    free(remark);
}

/* Takes `socket`, which is -1 for a refusal. */
static void answer_with(const struct worker_child *child, int socket)
{
    int fd = stream_fd(child->stream);
    if (socket < 0 || !descriptor_send(fd, socket))
        send(fd, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (socket >= 0)
        close(socket);
}

static void answer_cut(const struct worker_child *child, wire_value cut)
{
    int socket = child->callbacks->cut(child->owner, cut);
    if (get_bool(get_field(cut, "offered")))
        answer_with(child, socket);
}

/* Returns the socket of a new job, or -1. If none can be forked, that socket ends at once. */
static int open_job(const struct stream *control)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0)
        return -1;
    descriptor_send(stream_fd(control), pair[1]);
    close(pair[1]);
    return pair[0];
}

static void on_child_timeout(uv_timer_t *timer)
{
    struct worker_child *child = (struct worker_child *)timer;
    struct error error;
    if (!child->begun) {
        fail_parent(child, child->stream ? "no answer" : "it cannot be reached");
        return;
    }
    error_set(&error, ERROR_LIMIT, "the compile ran past WARMJIT_JOB_TIMEOUT (%s)",
              units_duration(child->time_limit).text);
    finish(child, NULL, &error);
}

static void on_child_packet(void *owner, struct packet *packet)
{
    struct worker_child *child = owner;
    struct error error;
    if (frame_is_error(&packet->frame, &error)) {
        if (error.kind == ERROR_TOOLCHAIN) { /* its files have changed since it loaded them */
            error.kind = ERROR_WORKER_LOST;
            report(child->parent, NULL, &error);
        }
        finish(child, NULL, &error);
    } else if (span_is(packet->frame.type, "cut")) {
        answer_cut(child, packet->frame.body);
    } else if (span_is(packet->frame.type, "memory")) {
        child->callbacks->resized(child->owner, get_uint(get_field(packet->frame.body, "size")));
    } else if (span_is(packet->frame.type, "side_job")) {
        answer_with(child,
                    parent_is_serving(child->parent) ? open_job(child->parent->control) : -1);
    } else if (!span_is(packet->frame.type, "begun")) {
        finish(child, packet, NULL);
    } else {
        child->begun = true;
        uv_timer_stop(&child->timer);
        if (child->time_limit)
            uv_timer_start(&child->timer, on_child_timeout,
                           (uint64_t)(child->time_limit / MILLISECOND), 0);
    }
}

/* A living parent would have said why its child died. */
static void on_child_end(void *owner, const struct error *cause)
{
    struct worker_child *child = owner;
    if (child->begun)
        lose_forker(child, "died during the compile", "");
    else
        fail_parent(child, cause->text);
}

struct worker_child *parent_fork(struct parent *parent, const struct stream *snapshot,
                                 struct writer *writer, void *lender,
                                 const struct child_callbacks *callbacks, void *owner)
{
    static const struct stream_callbacks own = {on_child_packet, on_child_end, NULL};
    struct worker_child *child = NEW(struct worker_child);
    child->parent = retain(parent);
    child->time_limit = settings.job_timeout;
    child->of_snapshot = snapshot;
    child->callbacks = callbacks;
    LIST_INSERT_HEAD(&children, child, link);
    child->owner = owner;
    assert(parent->callback); /* it has not been retired */
    parent->children++;
    int fd = open_job(snapshot ? snapshot : parent->control);
    child->stream = fd >= 0 ? stream_open(fd, &own, child) : NULL;
    if (child->stream)
        stream_send(child->stream, writer, lender);
    writer_free(writer);
    uv_timer_init(uv_default_loop(), &child->timer);
    uv_timer_start(&child->timer, on_child_timeout, child->stream ? FORK_TIMEOUT : 0, 0);
    return child;
}

void worker_child_limit(struct worker_child *child, int64_t time_limit)
{
    child->time_limit = time_limit;
}

void worker_child_kill(struct worker_child *child, const struct error *error)
{
    finish(child, NULL, error);
}
