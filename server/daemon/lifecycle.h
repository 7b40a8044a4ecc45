/* The daemon from its first request to its last: opening the parts in order, the regular
 * upkeep, and stopping without losing work. */
#ifndef SERVER_DAEMON_LIFECYCLE_H
#define SERVER_DAEMON_LIFECYCLE_H

#include "common/error.h"

/* Opens every part of the daemon. Call this with the daemon's lock held. After a success, clients
 * can connect. */
bool lifecycle_open(struct error *error);
/* Serves until the daemon has stopped, and closes everything. */
void lifecycle_run(void);

/* Has the daemon finish the requests that have arrived, and then stop. `reason` goes to the log. */
void lifecycle_stop(const char *reason);
/* Like lifecycle_stop(), but serves as usual until the daemon has no work, so that no miss is held
 * behind a long compile. `reason` must be a constant. */
void lifecycle_stop_when_free(const char *reason);
bool lifecycle_is_stopping(void);
int64_t lifecycle_uptime(void);

#endif
