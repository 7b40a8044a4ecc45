#include "server/base/stream.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/base/task.h"

/* So a client's greeting and first request are delivered together. */
enum { FEWEST_FRAMES_IN_A_TURN = 2 };

struct stream {
    uv_pipe_t pipe;
    const struct stream_callbacks *callbacks; /* NULL once closed */
    void *owner;
    struct buffer partial; /* the start of a frame whose rest has yet to come */
    /* Input that has been read and awaits a later turn. While there is any, the stream is in
     * `backlogged`. The bytes are in `backlog_storage`. */
    struct span backlog;
    struct buffer backlog_storage;
    TAILQ_ENTRY(stream) link;
    bool paused;
};

struct pending_write {
    uv_write_t request;
    struct writer writer;
    void *lender;
};

static TAILQ_HEAD(, stream) backlogged = TAILQ_HEAD_INITIALIZER(backlogged);
static uv_idle_t next_turn;

static uv_stream_t *handle_of(struct stream *stream)
{
    return (uv_stream_t *)&stream->pipe;
}

static void fail(struct stream *stream, const struct error *error)
{
    uv_read_stop(handle_of(stream));
    if (stream->callbacks)
        stream->callbacks->end(stream->owner, error);
}

static void fail_with_status(struct stream *stream, int status)
{
    struct error error;
    error_set(&error, ERROR_DISCONNECTED, "%s", uv_strerror(status));
    fail(stream, &error);
}

static bool deliver(struct stream *stream, struct buffer bytes, struct error *error)
{
    struct packet *packet = packet_parse(bytes, error);
    if (!packet)
        return false;
    stream->callbacks->packet(stream->owner, packet);
    release(packet);
    return true;
}

static void on_next_turn(uv_idle_t *idle);

/* Keeps `input` for a later turn of the loop, and stops reading until then. */
static void defer_input(struct stream *stream, struct span input)
{
    assert(input.size && !stream->backlog.size);
    if (!stream->backlog_storage.size) { /* or else `input` is the end of that storage */
        buffer_append(&stream->backlog_storage, input.data, input.size);
        input = xspan(&stream->backlog_storage);
    }
    stream->backlog = input;
    TAILQ_INSERT_TAIL(&backlogged, stream, link);
    uv_read_stop(handle_of(stream));
    if (!next_turn.loop)
        uv_idle_init(uv_default_loop(), &next_turn);
    uv_idle_start(&next_turn, on_next_turn);
}

/* Delivers the whole frames in `input`, starting with the frame that earlier input began, and keeps
 * the rest. Fails if the framing is broken. */
static bool deliver_frames(struct stream *stream, struct span input, struct error *error)
{
    size_t size;
    if (stream->partial.size) {
        size_t before = stream->partial.size;
        buffer_append(&stream->partial, input.data, input.size);
        if (!frame_measure(xspan(&stream->partial), &size, error))
            return false;
        if (!size)
            return true;
        struct buffer whole = stream->partial;
        whole.size = size;
        stream->partial = (struct buffer){0};
        input = span_from(input, size - before);
        if (!deliver(stream, whole, error))
            return false;
    }
    int64_t turn_end = clock_now() + TURN_NANOSECONDS;
    for (unsigned count = 0; input.size && stream->callbacks; input = span_from(input, size)) {
        if (count++ >= FEWEST_FRAMES_IN_A_TURN && clock_now() > turn_end) {
            defer_input(stream, input);
            break;
        }
        if (!frame_measure(input, &size, error))
            return false;
        if (!size) {
            buffer_append(&stream->partial, input.data, input.size);
            break;
        }
        struct buffer whole = {0};
        buffer_append(&whole, input.data, size);
        if (!deliver(stream, whole, error))
            return false;
    }
    return true;
}

static void handle_input(struct stream *stream, struct span input)
{
    struct error error;
    if (!deliver_frames(stream, input, &error))
        fail(stream, &error);
    else if (stream->callbacks && stream->callbacks->progress)
        stream->callbacks->progress(stream->owner);
}

static void on_alloc(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    /* All streams share this buffer, so an idle client costs no memory. The buffer is larger than a
     * socket's, because libuv keeps reading the same stream, up to 32 times, for as long as each
     * read fills the buffer. */
    static char scratch[512 * 1024];
    (void)handle, (void)suggested;
    *buffer = uv_buf_init(scratch, sizeof scratch);
}

static void on_read(uv_stream_t *handle, ssize_t size, const uv_buf_t *buffer)
{
    struct stream *stream = (struct stream *)handle;
    if (size < 0)
        fail_with_status(stream, (int)size);
    else
        handle_input(stream, (struct span){buffer->base, (size_t)size});
}

static void update_reading(struct stream *stream)
{
    if (stream->paused || stream->backlog.size)
        uv_read_stop(handle_of(stream));
    else
        uv_read_start(handle_of(stream), on_alloc, on_read);
}

static void on_next_turn(uv_idle_t *idle)
{
    struct stream *stream = TAILQ_FIRST(&backlogged);
    if (!stream) {
        uv_idle_stop(idle);
        return;
    }
    struct span input = stream->backlog;
    stream->backlog = (struct span){0};
    TAILQ_REMOVE(&backlogged, stream, link);
    update_reading(stream);
    handle_input(stream, input);
    if (!stream->backlog.size)
        buffer_free(&stream->backlog_storage);
}

static struct stream *create(const struct stream_callbacks *callbacks, void *owner)
{
    struct stream *stream = NEW(struct stream);
    stream->callbacks = callbacks;
    stream->owner = owner;
    uv_pipe_init(uv_default_loop(), &stream->pipe, 0);
    return stream;
}

/* Starts reading and returns `stream`, if `status` says that its socket was set up. Otherwise
 * closes the stream and returns NULL. */
static struct stream *start(struct stream *stream, int status)
{
    if (status == 0 && uv_read_start(handle_of(stream), on_alloc, on_read) == 0)
        return stream;
    stream_close(stream);
    return NULL;
}

struct stream *stream_open(int fd, const struct stream_callbacks *callbacks, void *owner)
{
    struct stream *stream = create(callbacks, owner);
    int status = uv_pipe_open(&stream->pipe, fd);
    if (status != 0)
        close(fd);
    return start(stream, status);
}

struct stream *stream_accept(uv_stream_t *listener, const struct stream_callbacks *callbacks,
                             void *owner)
{
    struct stream *stream = create(callbacks, owner);
    return start(stream, uv_accept(listener, handle_of(stream)));
}

static void on_closed(uv_handle_t *handle)
{
    struct stream *stream = (struct stream *)handle;
    buffer_free(&stream->partial);
    buffer_free(&stream->backlog_storage);
    free(stream);
}

void stream_close(struct stream *stream)
{
    if (!stream)
        return;
    stream->callbacks = NULL;
    if (stream->backlog.size)
        TAILQ_REMOVE(&backlogged, stream, link);
    stream->backlog = (struct span){0};
    uv_close((uv_handle_t *)&stream->pipe, on_closed);
}

static void on_written(uv_write_t *request, int status)
{
    struct pending_write *pending = (struct pending_write *)request;
    struct stream *stream = request->data;
    writer_free(&pending->writer);
    release(pending->lender);
    free(pending);
    if (status != 0)
        fail_with_status(stream, status);
    else if (stream->callbacks && stream->callbacks->progress && !stream_unsent(stream))
        stream->callbacks->progress(stream->owner);
}

/* Drops `size` written bytes from the front of `pieces`. Returns the index of the first piece that
 * has bytes left, or `count`. */
static size_t skip_written(uv_buf_t *pieces, size_t count, size_t size)
{
    size_t first = 0;
    for (; first < count && size >= pieces[first].len; first++)
        size -= pieces[first].len;
    if (first < count) {
        pieces[first].base += size;
        pieces[first].len -= size;
    }
    return first;
}

void stream_send(struct stream *stream, struct writer *writer, void *lender)
{
    struct error error;
    if (!frame_end(writer, &error)) {
        log_line("cannot send a frame: %s", error.text);
        shutdown(stream_fd(stream), SHUT_RDWR);
        writer_free(writer);
        return;
    }
    struct iovec vectors[WRITER_PIECES];
    uv_buf_t pieces[WRITER_PIECES];
    size_t count = writer_pieces(writer, vectors);
    for (size_t i = 0; i < count; i++)
        pieces[i] = (uv_buf_t){.base = vectors[i].iov_base, .len = vectors[i].iov_len};

    int written = uv_try_write(handle_of(stream), pieces, (unsigned)count);
    if (written < 0)
        written = 0; /* uv_write() will wait, or report the error */
    size_t first = skip_written(pieces, count, (size_t)written);
    if (first < count) {
        struct pending_write *pending = NEW(struct pending_write);
        pending->request.data = stream;
        if (uv_write(&pending->request, handle_of(stream), pieces + first,
                     (unsigned)(count - first), on_written) == 0) {
            pending->writer = *writer;
            pending->lender = retain(lender);
            *writer = (struct writer){0};
        } else {
            shutdown(stream_fd(stream), SHUT_RDWR);
            free(pending);
        }
    }
    writer_free(writer);
}

void stream_pause(struct stream *stream, bool paused)
{
    if (paused == stream->paused)
        return;
    stream->paused = paused;
    update_reading(stream);
}

size_t stream_partial(const struct stream *stream)
{
    return stream->partial.size;
}

size_t stream_announced(const struct stream *stream)
{
    return frame_announced_length(xspan(&stream->partial));
}

size_t stream_unsent(const struct stream *stream)
{
    return uv_stream_get_write_queue_size((const uv_stream_t *)&stream->pipe);
}

int stream_fd(const struct stream *stream)
{
    uv_os_fd_t fd = -1;
    uv_fileno((const uv_handle_t *)&stream->pipe, &fd);
    return fd;
}
