/* Opens a channel to the daemon, starting the daemon if none is running. Every function that
 * connects also sends the "hello" frame, and does not wait for the daemon's greeting. */
#ifndef CLIENT_LIB_CONNECT_H
#define CLIENT_LIB_CONNECT_H

#include "common/places.h"
#include "protocol/channel.h"

/* Reads WARMJIT_PATIENCE, which is how long a daemon may stay silent before counting as hung. */
bool connect_patience(int64_t *patience, struct error *error);

/* Returns whether `error` means that there was no daemon, or that the daemon has gone. In both
 * cases a new daemon may serve the request. */
static inline bool daemon_is_gone(const struct error *error)
{
    return error->kind == ERROR_NO_DAEMON || error->kind == ERROR_DISCONNECTED;
}

/* Connects to this process's daemon, and may update the choice of socket in `places`. Fails with
 * ERROR_NO_DAEMON if that daemon is not running. */
bool connect_existing(struct channel *channel, struct places *places, struct error *error);
/* Connects to whichever daemon listens at `path`. The connection can carry admin calls but no
 * compiles. */
bool connect_at(struct channel *channel, const char *path, struct error *error);

/* Like connect_existing(), but starts the daemon if necessary. When many clients arrive at once, a
 * single client starts the daemon, and waits for up to `patience`. The other clients wait until
 * `deadline`. Fails almost at once if the daemon is marked as hung and is still silent. */
bool connect_or_start(struct channel *channel, struct places *places, int64_t deadline,
                      int64_t patience, struct error *error);

/* Like connect_or_start(), but never waits: a daemon that this call starts reads from `channel`
 * once the daemon is ready. Fails if the daemon is marked as hung, or another client is starting
 * it. */
bool connect_early(struct channel *channel, struct places *places, struct error *error);

/* Decides what to do once the daemon at `socket` has been silent for `patience`. A daemon that has
 * run out of descriptors cannot send heartbeats, and updates the socket's mtime instead. If the
 * daemon has done so within `patience`, sets `*last_heard` to that time and returns true. Otherwise
 * marks the daemon as hung, for the sake of later processes, and returns false. */
bool connect_keep_waiting(const char *socket, int64_t patience, int64_t *last_heard);
/* Fills in `error` for a daemon that has been silent for `patience`, and returns false. */
bool connect_report_hung(int64_t patience, struct error *error);

/* Starts and connects to a private daemon that serves only bundles. That daemon needs no socket
 * file or cache directory. */
bool connect_for_bundles(struct channel *channel, const struct file_namespace *files,
                         struct error *error);

#endif
