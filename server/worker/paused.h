/* A snapshot as a process: a job that was forked in the middle of its compile, and that now forks a
 * child for each job of its own, as the warm parent does. */
#ifndef SERVER_WORKER_PAUSED_H
#define SERVER_WORKER_PAUSED_H

#include "server/worker/worker.h"

/* Forks a snapshot that takes jobs from `control`. Returns false in this job; and true in each of
 * those, which has the snapshot's files in its own directory, and has yet to read its frame. */
bool paused_fork(struct worker *worker, int control);
/* Tells the last snapshot that this job has left, if any, that a spare child is now of use. */
void paused_wake(void);

#endif
