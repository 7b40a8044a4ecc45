/* Spot checks compile a sample of the staged compiles again, plainly, on an idle core. If the
 * answers differ, every result in the staged compile's lineage is condemned, and no daemon of the
 * cache gives that compiler snapshots again. */
#ifndef SERVER_SNAPSHOT_SPOT_CHECK_H
#define SERVER_SNAPSHOT_SPOT_CHECK_H

#include "server/cache/cached_result.h"
#include "server/cache/key.h"
#include "server/snapshot/attempt.h"

/* One staged compile in `rate` is checked, chosen at random. */
void spot_checks_open(unsigned rate);
void spot_checks_close(void);

/* Adds the result of the attempt `staged` to its lineage, and perhaps chooses it for a check. Call
 * this once the cache has taken `cached`. `done` is the worker's frame. */
void spot_check_consider(const struct attempt *staged, const struct keyed_request *keyed,
                         struct packet *done, const struct cached_result *cached);
/* Starts the next waiting check, unless a check is running. */
void spot_checks_run(void);
/* How many checks are waiting or running. */
size_t spot_checks_pending(void);

#endif
