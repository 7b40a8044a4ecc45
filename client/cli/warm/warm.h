/* Compiles a workload ahead of time, for `warmjit warm` and `warmjit export --for`. The items go to
 * the daemon as background requests, a few hundred at a time. */
#ifndef CLIENT_CLI_WARM_WARM_H
#define CLIENT_CLI_WARM_WARM_H

#include "client/cli/warm/progress.h"
#include "client/cli/warm/workload.h"

/* Loads `workload`, compiles each item, and prints the failures and the totals. Appends the ids of
 * the workload's cache entries to `entries`. Returns an exit status. */
int warm_workload(struct workload *workload, enum totals_format format, struct buffer *entries);

#endif
