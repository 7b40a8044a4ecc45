/* How a job talks to the steps of its child program, when the compile uses snapshots. A step is a
 * program that a compiler driver starts, such as nvcc's cicc.
 * server/worker/snapshot/program/steps.h describes the whole mechanism.
 *
 * Each process that is named in TRACED_STEPS_VARIABLE makes a socket pair before main(), and passes
 * an end to the job over STEPS_FD. Such a pair is called a link. The process says STEP_STARTED, and
 * waits for an order. While the process waits, it is called the step's proxy: the driver believes
 * that the proxy is at work.
 *
 * The work is done by a child of the proxy or of a paused step, which has a link of its own:
 *
 *     job                                     child
 *     ORDER_ENTER, ORDER_OPEN..., ORDER_GO
 *                                             STEP_STARTED
 *                                             STEP_PAUSED, if ORDER_GO gave a cut
 *     ORDER_KEEP or ORDER_CONTINUE
 *                                             STEP_ENDED
 *
 * Loading a step's program may take longer than a resumed step's work. So a process that the job
 * has recognised as a driver says STEP_PLANNED before it starts any program. The driver is then the
 * proxy if the job has a paused step for the command. Otherwise the job says ORDER_RUN, and the
 * program starts as usual.
 *
 * The tracer and the worker come from the same build, so the format can change freely. */
#ifndef SERVER_WORKER_TRACE_PROGRAM_STEP_LINK_H
#define SERVER_WORKER_TRACE_PROGRAM_STEP_LINK_H

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/worker/trace/program/event.h"

enum { STEPS_FD = EVENTS_FD - 1 };

/* The file names of the programs that are steps, as program_is() takes them, separated by spaces.
 * Unset in a plain compile. */
#define TRACED_STEPS_VARIABLE "WARMJIT_TRACED_STEPS"

/* A step's standard output and standard error go to files whose names have these endings. */
#define STEP_OUTPUT_ENDING ".out"
#define STEP_ERRORS_ENDING ".err"
/* A process waits before it uses a file of the job's directory, for as long as the job holds a lock
 * on a file of the same name with this ending. */
#define STEP_LOCK_ENDING ".lock"
/* A step that may guess does not wait, but uses the file with this ending, if there is such a file.
 */
#define STEP_GUESS_ENDING ".guess"

enum lock_manner {
    LOCKS_WAIT,
    LOCKS_GUESS,
    LOCKS_IGNORE, /* the locks are held for this very step */
};

/* How a step is stopped when it first needs the input past the cut. */
enum pause_method {
    PAUSE_NEVER,
    PAUSE_AT_START,        /* the step has no cut, and pauses once its program is loaded */
    PAUSE_IN_STREAM,       /* the step reads the input with stdio; see preload/pause_in_stream.h */
    PAUSE_IN_GCC_BUFFER,   /* the step is GCC's preprocessor; see preload/pause_in_gcc.h */
    PAUSE_IN_CLANG_BUFFER, /* the step is Clang's front end; see preload/pause_in_clang.h */
};

enum step_message_kind {
    /* From a step. */
    STEP_STARTED, /* a proxy gives its executable as `path` */
    /* As STEP_STARTED. Two files follow, with the arguments and the environment, laid out as in
       /proc. */
    STEP_PLANNED,
    STEP_PAUSED,
    STEP_ENDED,
    /* To a proxy. */
    ORDER_RUN,  /* do the step's work in this very process, in the ordinary way */
    ORDER_FORK, /* fork a child, for the link that follows this message */
    ORDER_EXIT, /* pass on what was printed to the files that start with `path`, if any, and exit */
    /* To a child. */
    ORDER_ENTER,    /* join the job, whose directory is `path` */
    ORDER_OPEN,     /* open `path` as a descriptor, or as the working directory */
    ORDER_GO,       /* start or resume the work on the input at `path` */
    ORDER_KEEP,     /* fork a paused copy, for the control socket that follows this message */
    ORDER_CONTINUE, /* go on without leaving a copy */
};

struct step_message {
    enum step_message_kind kind;
    union {
        pid_t pid;      /* of STEP_STARTED and STEP_PLANNED */
        int status;     /* of ORDER_EXIT */
        bool is_driver; /* of ORDER_RUN: the process starts steps */
        pid_t group;    /* of ORDER_ENTER: the job's process group */
        struct {
            int status;
            int64_t cpu;    /* the time that this process has used since it started */
            uint64_t bytes; /* in a paused step, its memory; at the end, a spare's */
        } usage;            /* of STEP_PAUSED and STEP_ENDED */
        struct {
            int fd; /* or AT_FDCWD */
            int flags;
            off_t offset;
        } open;
        struct {
            unsigned number; /* for the step's events; counted from 1 */
            enum pause_method method;
            size_t cut;
            enum lock_manner locks;
        } go;
    };
    char path[PATH_MAX];
};

static inline bool step_link_open(int pair[2])
{
    return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) == 0;
}

static inline bool step_link_send(int link, const struct step_message *message)
{
    return TEMP_FAILURE_RETRY(send(link, message, sizeof *message, MSG_NOSIGNAL)) ==
           (ssize_t)sizeof *message;
}

/* Waits for a message. Returns false if the other end has gone. */
static inline bool step_link_receive(int link, struct step_message *message)
{
    return TEMP_FAILURE_RETRY(recv(link, message, sizeof *message, 0)) == (ssize_t)sizeof *message;
}

#endif
