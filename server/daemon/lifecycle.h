/* The daemon from its first request to its last: opening the parts in order, the regular
 * upkeep, and stopping without losing work. */
#ifndef SERVER_DAEMON_LIFECYCLE_H
#define SERVER_DAEMON_LIFECYCLE_H

#include "common/error.h"

/* Call with the lock held. When it succeeds, clients can connect. */
bool lifecycle_open(struct error *error);
/* Serves until the daemon has stopped, and closes everything. */
void lifecycle_run(void);

/* Finishes the requests that have arrived, and then stops. */
void lifecycle_stop(const char *reason);
bool lifecycle_is_stopping(void);
int64_t lifecycle_uptime(void);

#endif
