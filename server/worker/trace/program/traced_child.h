/* Runs a child program of a job with the tracer (server/worker/trace/preload) in each of its
 * processes, so that the job's trace gets every file that the program reads, misses or executes.
 * Compilers such as nvcc and the source tools' cpp both run in this way.
 *
 * A job may run several children, one after another. Like all code in a job, this module frees no
 * memory, but it leaves no process or descriptor behind: the job may go on to become a snapshot. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_TRACED_CHILD_H
#define SERVER_WORKER_TRACE_PROGRAM_TRACED_CHILD_H

#include "server/worker/trace/program/process_group.h"
#include "server/worker/trace/program/step_driver.h"

struct traced_child {
    struct launch launch;       /* the tracer's own variables are added to the environment */
    const char *temporary;      /* the job's directory, to which TEMPORARY_ALIAS must lead */
    const char *work_directory; /* the warm parent's directory, which outlasts the job */
    uint64_t memory;            /* the limit for all the program's processes together, or 0 */
    bool reports_memory;        /* tell the daemon how much memory the processes hold */
    /* Optional. Called now and then with `context`; returns true to kill the program early. */
    bool (*should_stop)(const void *context);
    const void *context;
    const struct step_driver *driver; /* NULL in a plain compile */
};

/* Runs the program. The caller fills in the settings of `reader`, and finds in `reader` afterwards
 * what the events have shown. Sets `exit_code`; that is 0 if the program was killed early, because
 * of should_stop() or because `reader->left_scratch` became true.
 *
 * Fails with ERROR_HANDBACK if the tracer cannot see everything, as in a statically linked program;
 * with ERROR_LIMIT if the program exceeds the memory limit; and with ERROR_WORKER_LOST if a signal
 * kills the program. */
bool traced_child_run(const struct traced_child *child, struct event_reader *reader, int *exit_code,
                      struct error *error);

#endif
