/* Being the one daemon at a socket. The lock is on that socket's directory of temporary files, so
 * whoever can take it knows that the files were left by a daemon that was killed. */
#ifndef SERVER_DAEMON_DAEMON_LOCK_H
#define SERVER_DAEMON_DAEMON_LOCK_H

#include "common/error.h"

/* Settles which socket is this daemon's, and waits a moment for one that is on its way out. Fails
 * with ERROR_REFUSED if another is listening there. */
bool daemon_lock_take(struct error *error);
/* Takes it again if a cleaner of /tmp has removed the directory. Returns false if another daemon
 * has it by now. */
bool daemon_lock_keep(void);
/* Lets the next daemon start while this one is still finishing its work. */
void daemon_lock_yield(void);
/* Removes the temporary files, unless they have become the next daemon's. */
void daemon_lock_release(void);

/* Removes what this user's dead daemons have left in /tmp, whichever cache they served. It blocks,
 * and suits any thread. */
void dead_daemons_clear_up(void);

#endif
