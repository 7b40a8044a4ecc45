/* Finds, for each kernel in a job's report, the nodes that compiled the kernel, and the nodes that
 * got another cache entry than most did. Such a node has a different compiler or different headers.
 */
#ifndef CLIENT_CLI_REPORT_COMPARE_NODES_H
#define CLIENT_CLI_REPORT_COMPARE_NODES_H

#include "client/cli/report/job_report.h"

/* Fills in each kernel's `compiled_on` and `differed_on`, and each node's `differing_kernels`.
 * Fails only if memory runs out. */
bool compare_nodes(struct job_report *report, struct error *error);

#endif
