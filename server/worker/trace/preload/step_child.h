/* The process that does a step's work on the job's orders; see
 * server/worker/trace/program/step_link.h.
 *
 * When the step first needs its input past the cut, the step pauses and tells the job. The job may
 * have a copy of the process kept. That paused step leaves the job, closes all its files, and from
 * then on forks a child for each link that arrives on its control socket. Such a child is told by
 * its own job which files to open, and returns into the step with that job's input. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_STEP_CHILD_H
#define SERVER_WORKER_TRACE_PRELOAD_STEP_CHILD_H

/* In a child of a proxy, before main(): follows the job's orders on `link`, and arranges to pause
 * at the cut and to report the exit. */
void step_child_begin(int link, const char *last_argument);
/* Called in every process, just before main(). A step with PAUSE_AT_START pauses here. */
void step_child_note_loaded(void);

#endif
