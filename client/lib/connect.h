/* Reaching the daemon, and starting it if there is none. */
#ifndef CLIENT_LIB_CONNECT_H
#define CLIENT_LIB_CONNECT_H

#include "common/places.h"
#include "protocol/channel.h"

/* How long a daemon may stay silent before it counts as hung: WARMJIT_PATIENCE. */
bool connect_patience(int64_t *patience, struct error *error);

/* Whether there was no daemon, or it has gone: either way, another may serve. */
static inline bool daemon_is_gone(const struct error *error)
{
    return error->kind == ERROR_NO_DAEMON || error->kind == ERROR_DISCONNECTED;
}

/* Connects and sends "hello", without waiting for the answer. Fails with ERROR_NO_DAEMON if none
 * is running. */
bool connect_existing(struct channel *channel, struct places *places, struct error *error);
/* Likewise, to whichever daemon has this socket. With no `files`, it can be asked for no compile.
 */
bool connect_at(struct channel *channel, const char *path, const struct file_namespace *files,
                struct error *error);

/* Like connect_existing(), but starts a daemon if need be. Of many clients that come at once, one
 * starts it and the rest wait, until `deadline`. The one that starts it waits for up to `patience`.
 */
bool connect_or_start(struct channel *channel, struct places *places, int64_t deadline,
                      int64_t patience, struct error *error);

/* A daemon that has no descriptor for a client cannot send it heartbeats, and touches its socket
 * instead. Returns whether it has within `patience`, and if so sets `heard` to when. */
bool connect_is_queued(const char *socket, int64_t patience, int64_t *heard);

/* Starts a daemon for this connection alone, which needs no file and serves only bundles. */
bool connect_for_bundles(struct channel *channel, const struct file_namespace *files,
                         struct error *error);

#endif
