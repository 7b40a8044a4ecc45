/* Decides how much waiting a cached result has saved a program, compared with the same program run
 * without warmjit. `warmjit stats`, `--summary` and `warmjit report` all show this one figure.
 * Where the daemon cannot tell whether the program would have waited, nothing is counted. */
#ifndef SERVER_DAEMON_REQUEST_SAVED_TIME_H
#define SERVER_DAEMON_REQUEST_SAVED_TIME_H

#include "protocol/request.h"
#include "server/cache/cached_result.h"

/* Returns whether `request` was a hit that the framework's own cache would have answered too. */
bool is_framework_hit(const struct request *request, enum outcome outcome,
                      const struct result *result);
/* Returns the time for which the sender of `request` would have waited to compile `cached`, if the
 * `outcome` has spared the sender that compile. Otherwise returns 0. */
int64_t avoided_compile_time(const struct request *request, enum outcome outcome,
                             const struct cached_result *cached);

#endif
