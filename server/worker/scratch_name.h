/* Checks a compile that ran under a scratch name.
 *
 * Some programs compile each kernel under a name in a new temporary directory, which would make
 * every key unique. The client therefore replaces that directory with the fixed SCRATCH_ROOT.
 * This module decides whether the result is the same as under the caller's real name. It is for
 * compilers that are libraries, runs in a job, and frees nothing. */
#ifndef SERVER_WORKER_SCRATCH_NAME_H
#define SERVER_WORKER_SCRATCH_NAME_H

#include "server/worker/trace/trace.h"

/* Marks `result` as withheld if the real name might have given a different result. The client
 * then sends the request again with the real name. */
void scratch_name_judge(const struct request *request, const struct trace *trace,
                        struct result *result);

#endif
