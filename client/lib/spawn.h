/* Starts warmjit's programs from inside the host program, without depending on the host's signal
 * mask or standard streams. */
#ifndef CLIENT_LIB_SPAWN_H
#define CLIENT_LIB_SPAWN_H

#include <sys/types.h>

#include "protocol/channel.h"
#include "protocol/request.h"

/* A program to start, and how. */
struct spawn {
    const char *name;                       /* as for programs_find() */
    const char *argument;                   /* may be NULL */
    const struct toolchain_spec *toolchain; /* as for helper_environment(); may be NULL */
    int child_fd;      /* the number that the program's end of the socket gets */
    const char *title; /* for messages, such as "the daemon" */
    int input;         /* a descriptor for the program's standard input, or 0 for /dev/null */
};

/* Starts a program in a new session, connected to `channel` by a pair of sockets. Each standard
 * stream other than `child_fd` and `input` is /dev/null. Returns the process id, or -1 on failure.
 * The caller closes `channel` either way. */
pid_t spawn_program(const struct spawn *spawn, struct channel *channel, struct error *error);
/* Like spawn_program(), but the program does not become a child of this process, which gets no
 * SIGCHLD and finds nothing with wait(). Fails in a process that adopts orphans. If the program
 * cannot be executed, the only sign may be that `channel` is closed at the other end. */
bool spawn_orphan(const struct spawn *spawn, struct channel *channel, struct error *error);
/* Opens `channel` as an end of a new pair of sockets. Returns the other end, or -1 on failure.
 * `title` is as in struct spawn. */
int spawn_socket_pair(struct channel *channel, const char *title, struct error *error);
/* Waits for the process to end, and returns the exit status. Returns -1 if the process was killed,
 * or if the host program's handling of SIGCHLD reaped the process first. */
int spawn_reap(pid_t pid);

#endif
