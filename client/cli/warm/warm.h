/* Compiling a workload ahead of time, which `export` does too. */
#ifndef CLIENT_CLI_WARM_WARM_H
#define CLIENT_CLI_WARM_WARM_H

#include "client/cli/warm/workload.h"

enum summary { SUMMARY_TEXT, SUMMARY_JSON, SUMMARY_NONE };

/* Loads the workload, compiles it and reports. Appends the ids of its cache entries to `entries`,
 * and returns an exit status. */
int warm_workload(struct workload *workload, enum summary summary, struct buffer *entries);

#endif
