/* Groups the kernels of a report by the reason for which they were compiled or bypassed the cache,
 * so that a hundred kernels with one cause take one line. */
#ifndef CLIENT_CLI_REPORT_REASON_GROUPS_H
#define CLIENT_CLI_REPORT_REASON_GROUPS_H

#include "client/cli/report/job_report.h"

/* Returns a new JSON array with an object for each reason, the reason with most kernels first. Each
 * object has `reason`, `requests`, and in `kernels` a list of names in the report's order. */
json_t *reason_groups_of(const struct job_report *report);

#endif
