/* A program and all that it starts, in a process group that does not outlive this process, however
 * this one ends. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_PROCESS_GROUP_H
#define SERVER_WORKER_TRACE_PROGRAM_PROCESS_GROUP_H

#include <sys/types.h>

#include "common/error.h"

/* Its standard error is `errors`. Returns the program's pid, or -1. */
pid_t process_group_start(char *const *arguments, char *const *environment, int errors,
                          struct error *error);

#endif
