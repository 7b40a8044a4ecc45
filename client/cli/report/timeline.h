/* Writes a job's requests as a timeline, in the JSON trace format that Perfetto and
 * chrome://tracing open. The trace shows each node of the job as a "process", and each process of
 * the job as a "thread". */
#ifndef CLIENT_CLI_REPORT_TIMELINE_H
#define CLIENT_CLI_REPORT_TIMELINE_H

#include "client/cli/report/job_report.h"

/* Creates or overwrites the file `path`. */
bool timeline_write(const struct job_report *report, const char *path, struct error *error);

#endif
