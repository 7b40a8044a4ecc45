/* The clients' connections: who may connect, which frames are owed a reply, and when the daemon
 * stops reading from a client to bound its own memory. */
#ifndef SERVER_DAEMON_CONNECTION_H
#define SERVER_DAEMON_CONNECTION_H

#include <sys/queue.h>

#include "server/base/stream.h"

struct connection;

/* A frame that is owed a reply. Each handler embeds a call in its own state. */
struct call {
    struct connection *connection; /* NULL once answered, or once the client has gone */
    uint64_t id;
    size_t size;                        /* bytes that count against the client's budget */
    void (*abandon)(struct call *call); /* optional; called if the client goes before the reply */
    TAILQ_ENTRY(call) link;
};

typedef void call_handler(struct connection *connection, struct packet *packet);

/* Notes that `packet` is owed a reply. */
void call_begin(struct call *call, struct connection *connection, const struct packet *packet,
                void (*abandon)(struct call *call));
/* Sends the client a frame ahead of the reply, and frees `writer`. */
void call_tell(struct call *call, struct writer *writer);
/* Both end the call, and send nothing if the call has ended or the client has gone. call_reply()
 * frees `writer` either way; `lender` is as for stream_send(). */
void call_reply(struct call *call, struct writer *writer, void *lender);
void call_fail(struct call *call, const struct error *error);

/* `chosen` gets each frame that follows a client's greeting. */
void connections_open(call_handler *chosen);
/* Returns whether there is a descriptor for another client. May first hang up on an idle client,
 * which will connect again when it has a request. */
bool connections_make_room(void);
void connection_accept(uv_stream_t *listener);
/* Serves a socket that is connected already. */
void connection_adopt(int fd);
int connection_pid(const struct connection *connection);
/* Sends the client a warning for the user that concerns no particular request. */
void connection_warn(struct connection *connection, const char *text);
/* Leaves the connection's socket for the kernel to close, so that the client sees the end of the
 * stream only when the daemon has exited. */
void connection_keep_until_exit(const struct connection *connection);

/* Sends a heartbeat, an "alive" frame, to each client that is waiting for the daemon. */
void connections_beat(void);
void connections_close(void);
/* After connections_close(), sends a heartbeat on each socket that is kept until the exit. */
void connections_beat_until_exit(void);
size_t connections_count(void);
/* Returns the size of the unanswered requests, counting at most 32 MiB for each client. */
size_t connections_request_bytes(void);
/* Returns whether the process `pid` is connected. */
bool connections_include(int pid);
bool connections_have_unsent(void);

#endif
