/* Compiles a sample of the staged compiles again, plainly, on a core that is idle. If the answers
 * differ, the entry is removed and that compiler gets no more snapshots. */
#ifndef SERVER_JOBS_SPOT_CHECK_H
#define SERVER_JOBS_SPOT_CHECK_H

#include "server/cache/cached_result.h"
#include "server/cache/key.h"
#include "server/jobs/toolchain.h"

/* It takes one in `rate`, at random. */
void spot_checks_open(unsigned rate);
void spot_checks_close(void);

/* Offers a staged compile that the cache has taken. `done` is the worker's frame. */
void spot_check_consider(struct toolchain *toolchain, const struct keyed_request *keyed,
                         struct packet *done, const struct cached_result *cached);
/* Starts the next that is waiting, unless one is running. */
void spot_checks_run(void);
/* Those that are waiting or running. */
size_t spot_checks_pending(void);

#endif
