/* A batch's connection to the daemon, which stays open between calls. Between calls the host
 * program may fork, change its user, close every descriptor, chroot, or change WARMJIT_DIR. So a
 * connection remembers the state of the process at the time of opening, and is checked before each
 * use. */
#ifndef CLIENT_LIB_CONNECTION_H
#define CLIENT_LIB_CONNECTION_H

#include <sys/types.h>

#include "client/lib/connect.h"

struct connection {
    struct channel channel;
    /* The state of the process when the connection was opened. */
    pid_t pid;
    uid_t user;
    ino_t socket; /* the inode behind the descriptor */
    struct file_namespace files;
    uint64_t cache_choice;   /* see connection_cache_choice() */
    bool is_early;           /* opened by connection_open_early(), and not yet claimed */
    uint64_t early_settings; /* settings_hash_for_daemon(), if `is_early` */
    bool for_bundles;        /* see connect_for_bundles() */
    bool namespace_checked;  /* since the last connection_check() */
};

#define CONNECTION_CLOSED ((struct connection){.channel = {.fd = -1}})

/* Returns a hash of the environment variables that choose the cache directory. */
uint64_t connection_cache_choice(void);
/* Connects to this process's daemon, as connect_or_start() does. */
bool connection_open(struct connection *connection, int64_t deadline, int64_t patience,
                     struct error *error);
/* Connects without waiting, as connect_early() does. */
bool connection_open_early(struct connection *connection);
/* Call before the connection carries a request. Closes an early connection if the program has
 * changed the daemon's settings since, so that a daemon with the new settings can take over. */
void connection_claim(struct connection *connection);
/* Starts and connects to a private daemon that serves only bundles. */
bool connection_open_for_bundles(struct connection *connection);
/* Returns whether the connection is open and still usable. Closes the connection if the process has
 * forked, has become another user, has closed the descriptor, or has chosen another cache. */
bool connection_check(struct connection *connection);
/* Fails with ERROR_DISCONNECTED if the process has moved to another file namespace. This check is
 * slow, and so is separate from connection_check(): call this after sending, while the daemon
 * works, but before reading a reply. */
bool connection_check_namespace(struct connection *connection, struct error *error);
void connection_close(struct connection *connection);

#endif
