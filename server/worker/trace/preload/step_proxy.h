/* The start of a process that may be a step; see server/worker/trace/program/step_link.h. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_STEP_PROXY_H
#define SERVER_WORKER_TRACE_PRELOAD_STEP_PROXY_H

/* If this process is a step, asks the job what to do. Returns in the process that is to do the
 * step's work from the start: this process or its child. If a child or a paused step does the work,
 * this process exits with that process's status. */
void step_begin(const char *executable, const char *last_argument);

#endif
