/* The daemon's scheduling priority, which every compile inherits. A daemon that was started under
 * `nice`, `chrt --idle` or `ionice` would otherwise be slow for all later callers too.
 *
 * The daemon first takes normal priority back, as far as the kernel allows. Most users may not
 * lower a nice value, so a daemon that is still slow makes way for the first caller of higher
 * priority, which then starts a new daemon. Where that cannot be done, the caller gets a warning.
 */
#ifndef SERVER_DAEMON_PRIORITY_H
#define SERVER_DAEMON_PRIORITY_H

#include <sys/types.h>

#include "server/daemon/connection.h"

/* Takes normal priority back where the kernel allows. Call this before starting any thread. */
void priority_reclaim(void);
/* Reads the daemon's priority, which `renice` may change at any time, and logs each new low value.
 */
void priority_refresh(void);
/* Returns what is low about the daemon's priority, such as "nice 19", or NULL if nothing is. */
const char *priority_handicap(void);
/* Returns whether the daemon has a low priority, and the process `pid` a higher priority. */
bool priority_is_below(pid_t pid);
/* Returns whether the daemon may exit so that the process `pid` starts a faster daemon. */
bool priority_can_make_way_for(pid_t pid);
/* Records that the daemon is making way, so that its successor does not do the same at once. */
void priority_note_making_way(void);
/* Warns a caller of higher priority that the daemon is slow, at most every ten minutes. */
void priority_warn(struct connection *connection);

#endif
