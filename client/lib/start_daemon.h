/* Starts warmjitd on behalf of a client. connect.c decides when to do so. */
#ifndef START_DAEMON_H
#define START_DAEMON_H

#include "protocol/channel.h"

/* Starts the daemon for this process's cache, and waits until the daemon is listening or has
 * failed. Kills a daemon that takes longer than `patience`. A daemon that rejects a setting gives
 * ERROR_INVALID. */
bool start_daemon(int64_t patience, struct error *error);

/* Starts the daemon for this process's cache, connected to `channel`, and does not wait. The daemon
 * takes over the starter lock, which is held through the descriptor `lock`. A daemon that fails
 * only closes the channel. The caller closes `channel` and `lock`, even after a failure. */
bool start_daemon_early(int lock, struct channel *channel, struct error *error);

/* Starts a private daemon that serves only bundles, connected to `channel`. That daemon exits when
 * the channel is closed, which the caller does even after a failure. */
bool start_bundles_daemon(struct channel *channel, struct error *error);

#endif
