/* A batch's connection to the daemon, kept between calls inside someone else's process, where much
 * can happen to it: a fork, a sweep that closes every descriptor, a chroot, a new WARMJIT_DIR. */
#ifndef CLIENT_LIB_CONNECTION_H
#define CLIENT_LIB_CONNECTION_H

#include <sys/types.h>

#include "client/lib/connect.h"

struct connection {
    struct channel channel;
    /* As they were when it was opened. */
    pid_t pid;
    ino_t socket;
    struct file_namespace files;
    uint64_t directory;     /* a hash of the variables that choose the cache */
    bool for_bundles;       /* see connect_for_bundles() */
    bool namespace_checked; /* since connection_check() */
};

#define CONNECTION_CLOSED ((struct connection){.channel = {.fd = -1}})

uint64_t connection_cache_choice(void);
bool connection_open(struct connection *connection, int64_t deadline, int64_t patience,
                     struct error *error);
bool connection_open_for_bundles(struct connection *connection);
/* Closes a connection that is no longer this process's to use, and says whether it is open. */
bool connection_check(struct connection *connection);
/* The slow half of that check, which must pass before a reply is read, and so can be made while the
 * daemon is at work. Fails with ERROR_DISCONNECTED. */
bool connection_check_namespace(struct connection *connection, struct error *error);
void connection_close(struct connection *connection);

#endif
