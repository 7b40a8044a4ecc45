/* Sets up a newly forked child of the supervisor (supervisor.h) to run a job.
 *
 * A child is forked either for a job that has arrived, or ahead of time as a "spare". A spare
 * faults in the pages that a job will need (memory/prefault.h), and later receives its job's
 * socket from the supervisor. */
#ifndef SERVER_WORKER_JOB_PROCESS_H
#define SERVER_WORKER_JOB_PROCESS_H

#include "server/worker/worker.h"

/* Return the path of the temporary directory of the child `pid`, which the caller frees. A
 * spare's directory is renamed to the job's when the spare gets a job. */
char *job_process_directory(const struct worker *worker, pid_t pid);
char *job_process_spare_directory(const struct worker *worker, pid_t pid);

/* In a new child of `parent`: ties the child's life to the parent's, sets `worker->temporary`,
 * and moves `fd` to WORKER_CONTROL_FD. `fd` is the job's socket or, in a spare, the socket that
 * will deliver the job's socket. */
void job_process_begin(struct worker *worker, int fd, pid_t parent, bool is_spare);
/* Whether this process was forked ahead of its job. */
bool job_process_is_spare(void);
/* In a spare, waits for a job, and exits if the supervisor ends first. Returns at once in any
 * other child. Afterwards, WORKER_CONTROL_FD is the job's socket. */
void job_process_await_job(struct worker *worker);

#endif
