/* A batch's connection to the daemon, kept between calls inside someone else's process, where much
 * can happen to it: a fork, a sweep that closes every descriptor, a chroot, a new WARMJIT_DIR. */
#ifndef CLIENT_LIB_TIE_H
#define CLIENT_LIB_TIE_H

#include <sys/types.h>

#include "client/lib/dial.h"

struct tie {
    struct channel channel;
    /* As they were when it was opened. */
    pid_t pid;
    ino_t socket;
    struct view view;
    uint64_t directory; /* a hash of the variables that choose the cache */
    bool view_checked;  /* since tie_check() */
};

#define TIE_CLOSED ((struct tie){.channel = {.fd = -1}})

uint64_t tie_directory(void);
bool tie_open(struct tie *tie, int64_t deadline, int64_t patience, struct error *error);
/* Closes a tie that is no longer this process's to use, and says whether it is open. */
bool tie_check(struct tie *tie);
/* The slow half of that check, which must pass before a reply is read, and so can be made while the
 * daemon is at work. Fails with ERROR_RETRY. */
bool tie_check_view(struct tie *tie, struct error *error);
void tie_close(struct tie *tie);

#endif
