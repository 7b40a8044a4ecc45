/* A job as a timeline, in the JSON trace format that Perfetto and chrome://tracing open. What that
 * calls a process is a node here, and what it calls a thread is a process. */
#ifndef CLIENT_CLI_REPORT_TIMELINE_H
#define CLIENT_CLI_REPORT_TIMELINE_H

#include "client/cli/report/job.h"

bool timeline_write(const struct job *job, const char *path, struct error *error);

#endif
