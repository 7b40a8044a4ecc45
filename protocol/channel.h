/* Frames over a socket, for the processes that have no event loop: clients and workers.
 *
 * Every call takes a deadline (see clock.h) and fails with ERROR_TIMEOUT when it passes, after
 * which the call may be made again. A peer that has gone is ERROR_DISCONNECTED. Nothing raises
 * SIGPIPE. */
#ifndef PROTOCOL_CHANNEL_H
#define PROTOCOL_CHANNEL_H

#include "protocol/wire.h"

struct channel {
    int fd; /* -1 when closed */
    struct buffer in;
    size_t taken; /* bytes at the front of `in` that have been handed out as frames */
};

#define CHANNEL_CLOSED ((struct channel){.fd = -1})

/* Waits for any of poll()'s `events`, and returns those that came, or 0 with an error. */
int channel_wait(const struct channel *channel, int events, int64_t deadline, struct error *error);
/* Send and receive as much as can be without waiting. channel_push() shortens `bytes`. */
bool channel_push(const struct channel *channel, struct span *bytes, struct error *error);
bool channel_pull(struct channel *channel, struct error *error);
/* Takes a frame that has been pulled whole; `frame->body` is NULL if there is none. The caller
 * frees its document, and its spans last until the next pull. */
bool channel_take(struct channel *channel, struct frame *frame, struct error *error);

/* Ends the frame in `writer`, sends all of it and frees the writer. A time-out may leave half of it
 * sent, which spoils the channel. */
bool channel_send(const struct channel *channel, struct writer *writer, int64_t deadline,
                  struct error *error);
/* Waits for the next frame. An "error" frame becomes this call's failure. */
bool channel_receive(struct channel *channel, struct frame *frame, int64_t deadline,
                     struct error *error);
void channel_close(struct channel *channel);

/* Pass a descriptor, as one byte with SCM_RIGHTS. The receiver gets -1 at the end of the stream. */
bool descriptor_send(int socket, int fd);
int descriptor_receive(int socket);

#endif
