/* Starting warmjit's programs from inside someone else's. */
#ifndef CLIENT_LIB_SPAWN_H
#define CLIENT_LIB_SPAWN_H

#include <sys/types.h>

#include "common/error.h"

/* Runs `name` in a session of its own, with `fd` as its descriptor `as`, and /dev/null as whichever
 * standard streams that leaves. `argument` may be NULL. Returns -1 on failure. */
pid_t spawn_program(const char *name, const char *argument, char *const *environment, int fd,
                    int as, struct error *error);
/* Waits for it to end. Returns its exit status, or -1 if it was killed or the program's own SIGCHLD
 * handling got there first. */
int spawn_reap(pid_t pid);

#endif
