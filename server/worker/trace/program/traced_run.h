/* Runs a compiler that is a program, such as nvcc, on a request. This module puts the source in
 * place, gives the program the request's variables and no others, and runs the program as a traced
 * child (traced_child.h). Like all code in a job, it frees no memory.
 *
 * If the source's real name is in SCRATCH_DIRECTORY, the source is written to a directory of the
 * job's that the tracer shows under that name. Any other source is read where the caller has it. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_TRACED_RUN_H
#define SERVER_WORKER_TRACE_PROGRAM_TRACED_RUN_H

#include "protocol/request.h"

struct step_driver;

struct traced_run {
    const struct request *request;
    char *const *arguments;     /* ends with NULL; the first is the program's path */
    const char *temporary;      /* the job's directory, to which TEMPORARY_ALIAS must lead */
    const char *work_directory; /* the warm parent's directory, which outlasts the job */
    uint64_t memory;            /* the limit for all the program's processes together, or 0 */
    bool reports_memory;        /* tell the daemon how much memory the processes hold */
    /* Optional. Called now and then; returns true if the result is already known to be of no use.
     */
    bool (*is_pointless)(const struct request *request);
    const struct step_driver *driver; /* see step_driver.h; NULL in a plain compile */
};

/* Runs the program, and sets the verdict, the status, the log and the variables of `result`. If the
 * result is withheld, or is_pointless() has returned true, the program may have been killed before
 * its end. Fails as traced_child_run() does. */
bool traced_run(const struct traced_run *run, struct result *result, struct error *error);

#endif
