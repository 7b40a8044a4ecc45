/* Whether a library's compile under a scratch name can stand for one under the caller's own name.
 * It runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_SCRATCH_NAME_H
#define SERVER_WORKER_SCRATCH_NAME_H

#include "server/worker/trace/trace.h"

/* Withholds `result` if it cannot. The client then asks again, under its own name. */
void scratch_name_judge(const struct request *request, const struct trace *trace,
                        struct result *result);

#endif
