#include "protocol/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"

enum { KEPT_CAPACITY = 4 * CHANNEL_PULL_SIZE };

int channel_wait(const struct channel *channel, int events, int64_t deadline, struct error *error)
{
    for (;;) {
        struct pollfd wanted = {channel->fd, (short)events, 0};
        int ready = poll(&wanted, 1, deadline_timeout(deadline));
        if (ready > 0)
            return wanted.revents;
        if (ready == 0)
            return error_set(error, ERROR_TIMEOUT, "timed out");
        if (errno != EINTR)
            return error_errno(error, ERROR_SERVICE, "cannot wait for a socket");
    }
}

bool channel_push(const struct channel *channel, struct span *bytes, struct error *error)
{
    ssize_t sent = send(channel->fd, bytes->data, bytes->size, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0)
        *bytes = span_from(*bytes, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        return error_errno(error, ERROR_DISCONNECTED, "the connection was lost");
    return true;
}

char *channel_make_room(struct channel *channel)
{
    buffer_consume(&channel->in, channel->taken);
    channel->taken = 0;
    if (!channel->in.size && channel->in.capacity > KEPT_CAPACITY)
        buffer_free(&channel->in);
    return buffer_reserve(&channel->in, CHANNEL_PULL_SIZE);
}

bool channel_pull(struct channel *channel, struct error *error)
{
    char *room = channel_make_room(channel);
    if (!room)
        return error_set(error, ERROR_SERVICE, "out of memory");
    ssize_t got = recv(channel->fd, room, CHANNEL_PULL_SIZE, MSG_DONTWAIT);
    if (got == 0)
        return error_set(error, ERROR_DISCONNECTED, "the connection was closed");
    if (got > 0)
        buffer_commit(&channel->in, (size_t)got);
    else if (errno != EAGAIN && errno != EINTR)
        return error_errno(error, ERROR_DISCONNECTED, "the connection was lost");
    return true;
}

bool channel_take(struct channel *channel, struct frame *frame, struct error *error)
{
    struct span bytes = span_from(buffer_span(&channel->in), channel->taken);
    *frame = (struct frame){0};
    if (!frame_measure(bytes, &bytes.size, error) ||
        (bytes.size && !frame_parse(frame, bytes, error))) {
        error->kind = ERROR_SERVICE; /* a malformed frame is the peer's fault, not the caller's */
        return false;
    }
    channel->taken += bytes.size;
    return true;
}

static bool send_all(const struct channel *channel, struct span bytes, int64_t deadline,
                     struct error *error)
{
    while (bytes.size) {
        if (!channel_push(channel, &bytes, error))
            return false;
        if (bytes.size && !channel_wait(channel, POLLOUT, deadline, error))
            return false;
    }
    return true;
}

bool channel_send(const struct channel *channel, struct writer *writer, int64_t deadline,
                  struct error *error)
{
    bool ok = frame_end(writer, error);
    if (ok) {
        struct iovec pieces[WRITER_PIECES];
        size_t count = writer_pieces(writer, pieces);
        for (size_t i = 0; i < count && ok; i++)
            ok = send_all(channel, (struct span){pieces[i].iov_base, pieces[i].iov_len}, deadline,
                          error);
    }
    writer_free(writer);
    return ok;
}

bool channel_receive(struct channel *channel, struct frame *frame, int64_t deadline,
                     struct error *error)
{
    while (channel_take(channel, frame, error)) {
        if (frame->body && !frame_is_error(frame, error))
            return true;
        if (frame->body) {
            document_free(&frame->document);
            return false;
        }
        if (!channel_wait(channel, POLLIN, deadline, error) || !channel_pull(channel, error))
            return false;
    }
    return false;
}

void channel_close(struct channel *channel)
{
    if (channel->fd >= 0)
        close(channel->fd);
    buffer_free(&channel->in);
    *channel = CHANNEL_CLOSED;
}
