/* Compiles a sample of the staged compiles again, plainly, on a core that is idle. If the answers
 * differ, every result of that compile's lineage is condemned, and no daemon of the cache gives
 * that compiler snapshots again. */
#ifndef SERVER_JOBS_SPOT_CHECK_H
#define SERVER_JOBS_SPOT_CHECK_H

#include "server/cache/cached_result.h"
#include "server/cache/key.h"
#include "server/jobs/attempt.h"

/* It takes one in `rate`, at random. */
void spot_checks_open(unsigned rate);
void spot_checks_close(void);

/* Adds the result of a staged compile to its lineage, after cache_insert(), and perhaps chooses it
 * for a check. `done` is the worker's frame. */
void spot_check_consider(const struct attempt *staged, const struct keyed_request *keyed,
                         struct packet *done, const struct cached_result *cached);
/* Starts the next that is waiting, unless one is running. */
void spot_checks_run(void);
/* Those that are waiting or running. */
size_t spot_checks_pending(void);

#endif
