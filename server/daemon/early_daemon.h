/* A daemon that was started early (client/lib/early_start.h) is only a guess, until a client asks
 * for something. The program may never compile, or may first change the daemon's settings. So such
 * a daemon removes no entries, exits with its last client, and gives way to a client that would
 * have started a daemon with other settings. */
#ifndef SERVER_DAEMON_EARLY_DAEMON_H
#define SERVER_DAEMON_EARLY_DAEMON_H

#include "common/base.h"

/* Notes that a client has asked for something. Returns true if this call has ended the guess. */
bool early_daemon_confirm(void);
/* Returns whether the daemon gives way to a client with this settings_hash_for_daemon(). If so, the
 * caller hangs up, and the client starts the next daemon. Only one call can return true. */
bool early_daemon_gives_way(uint64_t settings);
/* Returns a constant that says why the guess has proved wrong, or NULL. */
const char *early_daemon_reason_to_stop(bool has_clients);

#endif
