/* The compiler in a snapshot's job is in the middle of a compile. A source tool that needs another
 * first is given this back end, which has a child of the warm parent do it. */
#ifndef SERVER_WORKER_SNAPSHOT_SIDE_JOB_H
#define SERVER_WORKER_SNAPSHOT_SIDE_JOB_H

#include "server/worker/compilers/backend.h"

extern const struct backend side_job_backend;

#endif
