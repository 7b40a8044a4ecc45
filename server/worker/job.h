/* One job, in the child that was forked for it. */
#ifndef SERVER_WORKER_JOB_H
#define SERVER_WORKER_JOB_H

#include "server/worker/worker.h"

/* Reads the job from `fd`, does it with `temporary` as TMPDIR, and writes the answer. It frees
 * nothing, and the caller exits at once. */
void job_serve(const struct worker *worker, int fd, const char *temporary);

#endif
