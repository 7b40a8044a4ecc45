/* Finds the cache directory, and the socket and other runtime files of the daemon that serves this
 * process. Clients and the daemon must agree on the paths, so both use this module.
 * docs/reference/protocol.md states the rule for other clients.
 *
 * A cache directory can have several daemons. The host's daemon serves processes that are in no
 * batch job and no container. Each other scope (see scope.h) has a separate daemon. The runtime
 * files of a daemon share a stem, and differ in the extension. */
#ifndef COMMON_PLACES_H
#define COMMON_PLACES_H

#include <limits.h>
#include <sys/un.h>

#include "common/error.h"
#include "common/scope.h"

enum { RUNTIME_PATH_MAX = sizeof(((struct sockaddr_un *)0)->sun_path), RUNTIME_STEM_MAX = 72 };

struct places {
    char cache[PATH_MAX]; /* with every link resolved */
    bool cache_is_local;  /* false on NFS, Lustre and the like */
    struct file_namespace files;
    bool in_container;

    /* The stem of the host's daemon, and the stem of a daemon for this process's scope alone. */
    char host_stem[RUNTIME_STEM_MAX];
    char own_stem[RUNTIME_STEM_MAX];
    bool uses_host_socket; /* whether the paths below use `host_stem` or `own_stem` */

    char socket[RUNTIME_PATH_MAX];    /* the daemon for this process listens here */
    char starter[RUNTIME_PATH_MAX];   /* locked by the client that is starting the daemon */
    char scratch[RUNTIME_PATH_MAX];   /* the workers' temporary files; the daemon locks this */
    char signature[RUNTIME_PATH_MAX]; /* a link to the daemon's `own_stem`; see places_sign() */
};

/* Fills in `places`. Creates the cache and runtime directories if missing, and fails if another
 * user could change either. */
bool places_find(struct places *places, struct error *error);
/* Finds, creates and checks only the runtime directory, which is private to the user and holds the
 * sockets. */
bool places_runtime(char path[PATH_MAX], struct error *error);

/* Chooses between the host's daemon and this scope's daemon, and sets the paths. A process in no
 * batch job and no container gets the host's socket, unless the process's scope already has a
 * socket or a daemon in another file namespace holds the host's. places_find() makes this choice
 * too; choose again after a wait, since daemons come and go. */
void places_choose_socket(struct places *places);
/* Sets the paths to the host's daemon, whatever this process's scope. */
void places_choose_host_socket(struct places *places);
/* Records the scope of the host's daemon in the `signature` link, so that clients in other file
 * namespaces know to avoid the host's socket. The daemon calls this while holding the lock. */
void places_sign(const struct places *places);
/* Sets the paths of a daemon's files, given the path of that daemon's scratch directory. Fails if
 * `scratch` is not the name of a scratch directory. */
bool places_of_scratch(struct places *places, const char *scratch);
/* Returns whether a process is listening at `socket_path`. A symbolic link to a socket does not
 * count. */
bool places_is_served(const char *socket_path);

/* A client that has given up on a silent daemon marks the daemon's socket, so that later processes
 * need not wait as long. The mark is a modification time in 1970: the epoch plus the time that the
 * client waited. So the mark goes with the socket, and a daemon that recovers only has to touch the
 * socket.
 *
 * places_mark_hung() sets the mark. places_hung_for() returns the time that the client waited, or 0
 * if the socket has no mark. */
void places_mark_hung(const char *socket_path, int64_t waited);
int64_t places_hung_for(const char *socket_path);

#endif
