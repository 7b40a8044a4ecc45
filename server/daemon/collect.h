/* The "gc" and "clear" frames. Both remove a few entries at a time, so that other requests are
 * served meanwhile. */
#ifndef SERVER_DAEMON_COLLECT_H
#define SERVER_DAEMON_COLLECT_H

#include "server/daemon/connection.h"

call_handler collect_garbage, collect_everything;

/* Shrinks the cache to WARMJIT_MAX_SIZE, which may be lower than the last daemon's. */
void collect_to_limit(void);
/* Drops all that this daemon holds in memory, after any daemon has cleared the cache. */
void collect_forget_everything(void);

#endif
