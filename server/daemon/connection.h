/* Clients: who may connect, which frames are owed a reply, and when to stop reading. */
#ifndef SERVER_DAEMON_CONNECTION_H
#define SERVER_DAEMON_CONNECTION_H

#include <sys/queue.h>

#include "server/base/stream.h"

struct connection;

/* A frame that is owed a reply. Handlers embed one in their own state. */
struct call {
    struct connection *connection; /* NULL once answered, or once the client has gone */
    uint64_t id;
    size_t size;                        /* counts against its client's budget */
    void (*abandon)(struct call *call); /* optional: told when the client goes */
    TAILQ_ENTRY(call) link;
};

typedef void call_handler(struct connection *connection, struct packet *packet);

void call_begin(struct call *call, struct connection *connection, const struct packet *packet,
                void (*abandon)(struct call *call));
/* Sends a frame that is not yet the reply, and frees `writer`. */
void call_tell(struct call *call, struct writer *writer);
/* These end the call. They free `writer`, and do nothing else if the client has gone. */
void call_reply(struct call *call, struct writer *writer, void *lender);
void call_fail(struct call *call, const struct error *error);

/* `chosen` gets each frame that follows a client's greeting. */
void connections_open(call_handler *chosen);
/* Whether there are descriptors for another client, perhaps after hanging up on an idle one, which
 * will connect again when it has to. */
bool connections_make_room(void);
void connection_accept(uv_stream_t *listener);
/* Takes a socket that is connected already. */
void connection_adopt(int fd);
int connection_pid(const struct connection *connection);
/* Leaves its socket for the kernel to close, so that the stream ends no sooner than the process. */
void connection_keep_until_exit(const struct connection *connection);

/* Tells each client that is waiting that the daemon is alive. */
void connections_beat(void);
void connections_close(void);
/* After that, the same for those that have been kept. */
void connections_beat_until_exit(void);
size_t connections_count(void);
bool connections_have_unsent(void);

#endif
