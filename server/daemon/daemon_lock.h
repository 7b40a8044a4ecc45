/* The lock that makes a daemon the only one at its socket. It is an flock() on the directory of
 * temporary files that belongs to the socket. So a daemon that gets the lock knows that any files
 * there were left by a daemon that was killed. */
#ifndef SERVER_DAEMON_DAEMON_LOCK_H
#define SERVER_DAEMON_DAEMON_LOCK_H

#include "common/error.h"

/* Chooses this daemon's socket and takes its lock, waiting up to 3 s for a daemon that is exiting.
 * Fails with ERROR_REFUSED if another daemon is listening there. */
bool daemon_lock_take(struct error *error);
/* Takes the lock again if a cleaner of /tmp has removed the directory. Returns false if another
 * daemon has the lock by now. */
bool daemon_lock_keep(void);
/* Unlocks, so that the next daemon can start while this daemon is still finishing its work. */
void daemon_lock_yield(void);
/* Removes the temporary files, unless the next daemon has taken them over, and unlocks. */
void daemon_lock_release(void);

/* Removes what this user's dead daemons have left in /tmp, whichever cache they served. Blocks, and
 * is safe on any thread. */
void dead_daemons_clear_up(void);

#endif
