/* Where the cache and its daemon's files are. Clients and the daemon must agree,
 * so both ask here. docs/reference/protocol.md states the rule for other clients. */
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

    /* How the names of a daemon's files start: for the host's, and for this scope's own. */
    char host_stem[RUNTIME_STEM_MAX];
    char own_stem[RUNTIME_STEM_MAX];
    bool is_hosts; /* which of the two the rest are */

    char socket[RUNTIME_PATH_MAX];    /* the daemon for this process listens here */
    char starter[RUNTIME_PATH_MAX];   /* locked by the one client that is starting it */
    char scratch[RUNTIME_PATH_MAX];   /* its workers' temporary files; it has this locked */
    char signature[RUNTIME_PATH_MAX]; /* a link whose text stands for its file namespace */
};

/* Creates the directories that are missing, and refuses those that another user could change. */
bool places_find(struct places *places, struct error *error);
/* The part of that which concerns the user's private directory of sockets. */
bool places_runtime(char path[PATH_MAX], struct error *error);

/* A process that takes itself for the host's uses the host's socket, unless a daemon with another
 * file namespace has that. places_find() has made this choice; it is worth making again after a
 * wait. */
void places_choose_socket(struct places *places);
void places_choose_host_socket(struct places *places);
/* Tells others the file namespace of the daemon that has the lock. */
void places_sign(const struct places *places);
/* Sets the names of a daemon's files from that of its scratch directory. Fails for any other path.
 */
bool places_of_scratch(struct places *places, const char *scratch);
/* Whether anyone listens at this socket itself, and not by way of a link. */
bool places_is_served(const char *socket_path);

#endif
