/* A batch's connection to the daemon, kept between calls inside someone else's process, where much
 * can happen to it: a fork, a sweep that closes every descriptor, a chroot, a new WARMJIT_DIR. */
#ifndef CLIENT_LIB_LINK_H
#define CLIENT_LIB_LINK_H

#include <sys/types.h>

#include "client/lib/dial.h"

struct link {
    struct channel channel;
    /* As they were when it was opened. */
    pid_t pid;
    ino_t socket;
    struct view view;
    uint64_t directory; /* a hash of the variables that choose the cache */
};

#define LINK_CLOSED ((struct link){.channel = {.fd = -1}})

uint64_t link_directory(void);
bool link_open(struct link *link, int64_t deadline, int64_t patience, struct error *error);
/* Closes a link that is no longer this process's to use, and says whether it is open. */
bool link_check(struct link *link);
void link_close(struct link *link);

#endif
