/* "gc" and "clear". They remove a few entries at a time, and other requests are served meanwhile.
 */
#ifndef SERVER_DAEMON_COLLECT_H
#define SERVER_DAEMON_COLLECT_H

#include "server/daemon/connection.h"

call_handler collect_garbage, collect_everything;

/* The same for no client, since WARMJIT_MAX_SIZE may be lower than the last daemon's. */
void collect_to_limit(void);
/* Drops all that this daemon holds in memory, once any daemon of the cache has cleared it. */
void collect_forget_everything(void);

#endif
