/* The runner for a compiler that runs in its caller's process, such as Triton. A run takes a lease
 * like any other, but needs no slot and no worker.
 *
 * Such a client sends two requests for a miss. The first is a lookup. The run tells one waiting
 * client, the claimant, to compile, and that client's lookup goes on waiting. The claimant's second
 * request uploads the compiled files, joins the same job and so ends the run. If the claimant hangs
 * up first, or takes too long, the run fails and the other clients ask again. */
#ifndef SERVER_RUNNERS_CALLER_H
#define SERVER_RUNNERS_CALLER_H

#include "server/runners/runner.h"

extern const struct runner_ops caller_runner_ops;

/* `time_limit` is how long a claimant may take, in nanoseconds; or 0 for no limit. */
void caller_runner_open(int64_t time_limit);

#endif
