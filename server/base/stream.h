/* A stream sends and receives frames over a socket, on the event loop. The daemon has a stream for
 * each connection to a client, a worker or a job. Each frame that arrives goes to the stream's
 * owner as a packet. */
#ifndef SERVER_BASE_STREAM_H
#define SERVER_BASE_STREAM_H

#include <uv.h>

#include "server/base/packet.h"

struct stream_callbacks {
    /* A frame has arrived. Retain `packet` to use it after the callback returns. */
    void (*packet)(void *owner, struct packet *packet);
    /* The peer has gone (ERROR_DISCONNECTED) or has broken the framing (ERROR_INVALID). The owner
     * must call stream_close(). */
    void (*end)(void *owner, const struct error *error);
    /* Optional. Bytes have been read, or everything that was queued has been written. */
    void (*progress)(void *owner);
};

struct stream;

/* Both start reading, and return NULL on failure. stream_open() takes ownership of `fd` even if the
 * call fails. */
struct stream *stream_open(int fd, const struct stream_callbacks *callbacks, void *owner);
struct stream *stream_accept(uv_stream_t *listener, const struct stream_callbacks *callbacks,
                             void *owner);
/* Closes and frees `stream`. No callback follows. Accepts NULL, and may be called from a
 * callback. */
void stream_close(struct stream *stream);

/* Ends the frame in `writer`, sends the frame, and frees the writer. If the writer borrows bytes,
 * `lender` is their reference-counted owner, and is retained until the bytes are written. Never
 * calls back before returning: a broken stream is reported later, through `end`. */
void stream_send(struct stream *stream, struct writer *writer, void *lender);

/* Stops or resumes reading from the socket. Frames that have already been read are still
 * delivered. */
void stream_pause(struct stream *stream, bool paused);
/* Returns how many bytes of an incomplete frame have arrived. */
size_t stream_partial(const struct stream *stream);
/* Returns the length that the incomplete frame will have, or 0 if that is not yet known. */
size_t stream_announced(const struct stream *stream);
/* Returns how many bytes are queued for writing. */
size_t stream_unsent(const struct stream *stream);
int stream_fd(const struct stream *stream);

#endif
