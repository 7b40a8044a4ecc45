/* A snapshot as a process.
 *
 * A job that is stopped at a cut (see staged.h) forks, and the child becomes the snapshot. The
 * snapshot never lets its compiler continue. Instead it runs the same loop as the warm parent,
 * and forks a child for each job that the daemon sends. Each such child resumes the compile.
 *
 * fork() copies memory but not files. So the snapshot takes over the job's temporary directory,
 * and every process that continues the compile works in its own copy of that directory. */
#ifndef SERVER_WORKER_SNAPSHOT_SNAPSHOT_PROCESS_H
#define SERVER_WORKER_SNAPSHOT_SNAPSHOT_PROCESS_H

#include "common/base.h"

/* Forks a snapshot of this job, whose directory is `temporary`. The snapshot's directory is
 * placed in `work_directory`. `temporary` is NULL for a snapshot of steps, which needs none of the
 * job's files. Takes ownership of the socket `control`.
 *
 * Returns false in the original job, whether or not a snapshot could be forked. Returns true in
 * the snapshot, where `control` has become WORKER_CONTROL_FD and the daemon has been told that
 * the snapshot is ready for jobs. */
bool snapshot_process_fork(const char *work_directory, const char *temporary, int control);
/* In a snapshot: removes the snapshot's directory and ends the process. */
_Noreturn void snapshot_process_exit(void);

/* In a child of a snapshot: copies the snapshot's files into `temporary`. A spare child does
 * this before it has a job to report a failure to, so snapshot_process_require_copy() does the
 * reporting. */
void snapshot_process_copy_files(const char *temporary);
/* Declines the job if snapshot_process_copy_files() has failed. */
void snapshot_process_require_copy(void);

/* Wakes the last snapshot that this job has forked, if any, so that the snapshot notices the new
 * prefault record and forks a spare child. */
void snapshot_process_wake_last(void);

#endif
