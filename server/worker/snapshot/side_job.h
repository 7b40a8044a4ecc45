/* A back end that has another process do the compile.
 *
 * In a job that resumes a snapshot, the compiler is stopped in the middle of a compile and
 * cannot be called again. But a source tool may need a compile of its own before the real
 * compile goes on. The tools are therefore given this back end, which asks the daemon for a new
 * child of the warm parent (a "side job"), and adds the files that the child has read to this
 * job's trace. */
#ifndef SERVER_WORKER_SNAPSHOT_SIDE_JOB_H
#define SERVER_WORKER_SNAPSHOT_SIDE_JOB_H

#include "server/worker/compilers/backend.h"

/* Has only compile(), which declines the job instead of returning false. */
extern const struct backend side_job_backend;

#endif
