/* The part of a job that gives orders to the steps of a traced child (step_link.h). A plain compile
 * has no driver. server/worker/snapshot/program/steps.c has the only driver. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_STEP_DRIVER_H
#define SERVER_WORKER_TRACE_PROGRAM_STEP_DRIVER_H

#include "server/worker/trace/program/event_reader.h"

/* The program that has been started. Everything lasts until the job's process exits, except that
 * `reader` and `socket` last until the driver's end() returns. */
struct driven_program {
    int socket;  /* the other end of the program's STEPS_FD */
    pid_t group; /* the program's process group */
    struct event_reader *reader;
    const char *directory; /* the real path of the job's directory */
    const char *events;    /* the path of the events file */
    const char *errors;    /* the path of the program's standard error */
};

struct step_driver {
    const char *programs; /* the value of TRACED_STEPS_VARIABLE */
    void (*begin)(const struct driven_program *program);
    /* Answers the steps, and returns when `fd` is readable or soon after `deadline`. */
    void (*serve)(int fd, int64_t deadline);
    /* Whether a step is still at work. Once the program has ended, the job waits for such steps. */
    bool (*is_busy)(void);
    /* Called when the program and all its steps have ended by themselves. */
    void (*end)(void);
};

#endif
