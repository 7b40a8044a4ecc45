/* Being the one daemon of a cache directory: the lock that says so, and the socket that
 * it earns. */
#ifndef SERVER_DAEMON_LISTENER_H
#define SERVER_DAEMON_LISTENER_H

#include "common/error.h"

/* Waits a moment for a daemon that is on its way out. Fails with ERROR_REFUSED if another holds the
 * lock and is listening. The lock is held until the process ends. */
bool listener_lock(struct error *error);
/* Whether the lock still keeps other daemons out: not if its file has been removed. */
bool listener_has_lock(void);
bool listener_open(struct error *error);
/* Accepts a client that has had to wait for a descriptor, if there is one now. */
void listener_admit(void);
/* Puts the socket back if a cleaner of /tmp has taken it. Returns false if the cache directory has
 * been removed, in which case the daemon should make way for one that starts afresh. */
bool listener_check(void);
void listener_close(void);

#endif
