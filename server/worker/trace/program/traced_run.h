/* Runs a compiler that is a program, under the tracer (server/worker/trace/preload), so that the
 * job's trace has all that any of its processes read, missed or started. It runs in a job, and
 * frees nothing.
 *
 * The program gets the request's variables and no others. A source whose real name is in
 * SCRATCH_DIRECTORY is put there; any other is read where it is. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_TRACED_RUN_H
#define SERVER_WORKER_TRACE_PROGRAM_TRACED_RUN_H

#include "protocol/request.h"

struct traced_run {
    const struct request *request;
    char *const *arguments;
    const char *temporary;      /* the job's directory; TEMPORARY_ALIAS leads to it already */
    const char *work_directory; /* it outlasts the job */
    uint64_t memory;            /* the limit for all its processes together, or 0 */
    bool reports_memory;        /* to the daemon */
    /* Asked now and then. The run stops if the answer so far shows that it will be of no use. */
    bool (*is_pointless)(const struct request *request);
};

/* Sets the status, the log and the variables. The program may not have ended if the result is
 * withheld, or if the run has become pointless. */
bool traced_run(const struct traced_run *run, struct result *result, struct error *error);

#endif
