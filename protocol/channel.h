/* A channel sends and receives frames over a socket, for the processes that have no event loop:
 * clients and workers.
 *
 * A function that waits takes a deadline (see clock.h). When the deadline passes, the function
 * fails with ERROR_TIMEOUT and may be called again. A peer that has gone gives ERROR_DISCONNECTED.
 * Nothing raises SIGPIPE. */
#ifndef PROTOCOL_CHANNEL_H
#define PROTOCOL_CHANNEL_H

#include "common/descriptor.h"
#include "protocol/wire.h"

/* The most bytes that channel_pull() reads at once. */
enum { CHANNEL_PULL_SIZE = 256 * 1024 };

struct channel {
    int fd; /* -1 when closed */
    struct buffer in;
    size_t taken; /* bytes at the front of `in` that have been handed out as frames */
};

#define CHANNEL_CLOSED ((struct channel){.fd = -1})

/* Waits for any of poll()'s `events`. Returns the events that occurred, or 0 with `error` set. */
int channel_wait(const struct channel *channel, int events, int64_t deadline, struct error *error);
/* Sends as much of `bytes` as the socket takes without waiting, and advances `bytes` past what was
 * sent. */
bool channel_push(const struct channel *channel, struct span *bytes, struct error *error);
/* Drops the frames that have been taken, and returns the CHANNEL_PULL_SIZE bytes that the next
 * channel_pull() reads into; or NULL if memory runs out. */
char *channel_make_room(struct channel *channel);
/* Reads what has arrived into the channel's buffer, without waiting. */
bool channel_pull(struct channel *channel, struct error *error);
/* Parses the next frame in the channel's buffer. If no whole frame has arrived, succeeds with
 * `frame->body` NULL. The caller frees the frame's document. The frame's spans are valid until the
 * next channel_pull() or channel_make_room(). */
bool channel_take(struct channel *channel, struct frame *frame, struct error *error);

/* Ends the frame in `writer`, sends the whole frame, and frees the writer. After a timeout the
 * frame may be half sent, and the channel is then unusable. */
bool channel_send(const struct channel *channel, struct writer *writer, int64_t deadline,
                  struct error *error);
/* Waits for the next frame, which the caller frees as after channel_take(). If the peer sends an
 * "error" frame, fails with that error. */
bool channel_receive(struct channel *channel, struct frame *frame, int64_t deadline,
                     struct error *error);
void channel_close(struct channel *channel);

#endif
