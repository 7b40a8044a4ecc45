/* Runs a program, and every process that the program starts, in a process group that cannot outlive
 * the job, however the job ends. The group's leader is a child of the job that does nothing but
 * wait for the job to die, and then kills the group. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_PROCESS_GROUP_H
#define SERVER_WORKER_TRACE_PROGRAM_PROCESS_GROUP_H

#include <sys/types.h>

#include "common/array.h"
#include "common/error.h"

/* Arguments or "NAME=value" variables, as they are being gathered. */
struct string_list ARRAY_OF(const char *);

struct launch {
    const char *const *arguments;   /* ends with NULL; the first is the program's path */
    const char *const *environment; /* ends with NULL; the program gets no other variable */
    const char *output;             /* a file to create for standard output; NULL to inherit */
    const char *errors;             /* a file to create for standard error */
};

struct process_group {
    pid_t leader;
    pid_t program;
};

/* What a traced program gets as EVENTS_FD and STEPS_FD. -1 stands for nothing. */
struct tracer_descriptors {
    int events;
    int steps;
};

/* Starts the program in a new group. The caller must wait for `group->program`, and then call
 * process_group_end(). Fails with ERROR_HANDBACK, and then leaves no process behind. */
bool process_group_start(struct process_group *group, const struct launch *launch,
                         struct tracer_descriptors descriptors, struct error *error);
/* Kills every process that is still in the group. */
void process_group_end(const struct process_group *group);

/* Runs the program to its end, without the tracer, and sets `status` as waitpid() does. */
bool process_group_run(const struct launch *launch, int *status, struct error *error);

#endif
