/* Frames over a socket on the loop: the daemon's end of a client, a worker or a job. */
#ifndef SERVER_BASE_STREAM_H
#define SERVER_BASE_STREAM_H

#include <uv.h>

#include "protocol/wire.h"
#include "server/base/alloc.h"

/* One received frame. Whoever needs its spans beyond the callback retains it. */
struct packet {
    struct refcount refcount;
    struct buffer bytes;
    struct frame frame;
};

/* Takes `bytes`, which are one whole frame. Returns NULL if it is malformed. */
struct packet *packet_parse(struct buffer bytes, struct error *error);

struct stream_callbacks {
    void (*packet)(void *owner, struct packet *packet);
    /* The peer has gone (ERROR_DISCONNECTED) or broken the framing (ERROR_INVALID). The owner
     * closes. */
    void (*end)(void *owner, const struct error *error);
    /* Optional: bytes have been read, or all that was queued has been written. */
    void (*progress)(void *owner);
};

struct stream;

/* Both return NULL on failure. stream_open() takes `fd` either way. */
struct stream *stream_open(int fd, const struct stream_callbacks *callbacks, void *owner);
struct stream *stream_accept(uv_stream_t *listener, const struct stream_callbacks *callbacks,
                             void *owner);
/* No callback follows. Accepts NULL, and may be called from a callback. */
void stream_close(struct stream *stream);

/* Ends the frame, sends it and frees the writer. `lender` is retained while the writer's loans are
 * needed. Never calls back before it returns: a broken stream reports through `end`, later. */
void stream_send(struct stream *stream, struct writer *writer, void *lender);

void stream_pause(struct stream *stream, bool paused);
/* Bytes of a frame that has begun to arrive. */
size_t stream_partial(const struct stream *stream);
size_t stream_unsent(const struct stream *stream);
int stream_fd(const struct stream *stream);

#endif
