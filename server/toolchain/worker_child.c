#include "server/toolchain/worker_child.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/units.h"
#include "protocol/channel.h"
#include "server/base/task.h"

enum { FORK_TIMEOUT_MILLISECONDS = 10000 };

struct worker_child {
    uv_timer_t timer; /* first for the fork, and then for the compile */
    struct parent *parent;
    struct stream *stream;
    LIST_ENTRY(worker_child) link;
    int64_t time_limit;
    bool of_snapshot;
    bool begun; /* until then, a failure is blamed on the process that was to fork the child */
    const struct child_callbacks *callbacks;
    void *owner;
};

static int64_t default_time_limit;
static LIST_HEAD(, worker_child) children;

void worker_children_open(int64_t time_limit)
{
    default_time_limit = time_limit;
}

/* Closing the child's socket makes the worker kill the child. */
static void finish(struct worker_child *child, struct packet *packet, const struct error *error)
{
    LIST_REMOVE(child, link);
    stream_close(child->stream);
    uv_close((uv_handle_t *)&child->timer, handle_free);
    parent_end_job(child->parent);
    child->callbacks->ended(child->owner, packet, error);
}

/* Ends the job, and reports that the parent or the snapshot that forked it is of no further use. */
static void blame_forker(struct worker_child *child, struct error *error)
{
    if (child->of_snapshot)
        error->kind = ERROR_DISCONNECTED;
    else
        parent_report_failure(child->parent, error);
    finish(child, NULL, error);
}

static void fail_to_start(struct worker_child *child, const char *cause)
{
    struct error error;
    error_set(&error, ERROR_WORKER_LOST, "the worker did not start the job (%s)", cause);
    blame_forker(child, &error);
}

/* Answers the child's question with one byte, which carries `socket` unless that is -1 for a
 * refusal. Closes the socket. */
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

/* Asks the parent or the snapshot at `control` to fork a child. Returns the socket to that child,
 * or -1. If no child can be forked, the socket ends at once. */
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
        if (child->stream)
            fail_to_start(child, "no answer");
        else
            fail_to_start(child, "it cannot be reached");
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
        if (error.kind ==
            ERROR_TOOLCHAIN) { /* the compiler's files have changed since the parent loaded them */
            error.kind = ERROR_WORKER_LOST;
            parent_report_failure(child->parent, &error);
        }
        finish(child, NULL, &error);
    } else if (span_is(packet->frame.type, "cut")) {
        answer_cut(child, packet->frame.body);
    } else if (span_is(packet->frame.type, "memory")) {
        child->callbacks->resized(child->owner, get_uint(get_field(packet->frame.body, "size")));
    } else if (span_is(packet->frame.type, "step")) {
        child->callbacks->step(child->owner, packet->frame.body);
    } else if (span_is(packet->frame.type, "side_job")) {
        int socket = -1;
        if (parent_is_serving(child->parent))
            socket = open_job(parent_control(child->parent));
        answer_with(child, socket);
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

/* A living parent would have sent an error that says why the child died. */
static void on_child_end(void *owner, const struct error *cause)
{
    struct worker_child *child = owner;
    if (child->begun)
        blame_forker(child,
                     &(struct error){ERROR_WORKER_LOST, "the worker died during the compile"});
    else
        fail_to_start(child, cause->text);
}

struct worker_child *worker_child_start(struct parent *parent, const struct stream *snapshot,
                                        struct writer *writer, void *lender,
                                        const struct child_callbacks *callbacks, void *owner)
{
    static const struct stream_callbacks own = {on_child_packet, on_child_end, NULL};
    struct worker_child *child = NEW(struct worker_child);
    child->parent = parent;
    parent_begin_job(parent);
    child->time_limit = default_time_limit;
    child->of_snapshot = snapshot;
    child->callbacks = callbacks;
    LIST_INSERT_HEAD(&children, child, link);
    child->owner = owner;
    const struct stream *forker = snapshot;
    if (!forker)
        forker = parent_control(parent);
    int fd = open_job(forker);
    if (fd >= 0)
        child->stream = stream_open(fd, &own, child);
    uv_timer_init(uv_default_loop(), &child->timer);
    if (child->stream) {
        stream_send(child->stream, writer, lender);
        uv_timer_start(&child->timer, on_child_timeout, FORK_TIMEOUT_MILLISECONDS, 0);
    } else {
        writer_free(writer);
        uv_timer_start(&child->timer, on_child_timeout, 0, 0); /* to fail after returning */
    }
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

void worker_children_kill(void)
{
    static const struct error stopping = {ERROR_HANDBACK, "the daemon is stopping"};
    while (!LIST_EMPTY(&children))
        worker_child_kill(LIST_FIRST(&children), &stopping);
}
