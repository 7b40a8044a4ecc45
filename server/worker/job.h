/* One job, in the child that was forked for it. */
#ifndef SERVER_WORKER_JOB_H
#define SERVER_WORKER_JOB_H

#include "server/worker/worker.h"

/* Reads the job from WORKER_CONTROL_FD, does it and writes the answer. It frees nothing. */
_Noreturn void job_serve(struct worker *worker);

#endif
