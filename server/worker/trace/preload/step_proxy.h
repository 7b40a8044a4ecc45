/* The start of a process that may be a step; see server/worker/trace/program/step_link.h. */
#ifndef SERVER_WORKER_TRACE_PRELOAD_STEP_PROXY_H
#define SERVER_WORKER_TRACE_PRELOAD_STEP_PROXY_H

#include <stdbool.h>
#include <sys/types.h>

/* If this process is a step, asks the job what to do. Returns in the process that is to do the
 * step's work from the start: this process or its child. If a child or a paused step does the work,
 * this process exits with that process's status. */
void step_begin(const char *executable, const char *last_argument);
/* Called before this process starts a program that is to inherit its files. Returns true if a
 * paused step has done the program's work. `*pid` is then a child that has exited with the step's
 * status. */
bool step_resume_instead(const char *executable, char *const *arguments, char *const *environment,
                         pid_t *pid);

#endif
