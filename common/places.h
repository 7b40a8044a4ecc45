/* Where the cache, the socket and warmjit's own programs are. Clients and the daemon must agree,
 * so both ask here. docs/reference/protocol.md states the rule for other clients. */
#ifndef COMMON_PLACES_H
#define COMMON_PLACES_H

#include <limits.h>
#include <sys/un.h>

#include "common/error.h"

enum { RUNTIME_PATH_MAX = sizeof(((struct sockaddr_un *)0)->sun_path) };

struct places {
    char cache[PATH_MAX];           /* with every link resolved */
    bool cache_is_local;            /* false on NFS, Lustre and the like */
    char socket[RUNTIME_PATH_MAX];  /* the daemon of this cache listens here */
    char starter[RUNTIME_PATH_MAX]; /* locked by the one client that is starting it */
    char scratch[RUNTIME_PATH_MAX]; /* its workers' temporary files and precompiled headers */
};

/* Creates the directories that are missing, and refuses those that another user could change. */
bool places_find(struct places *places, struct error *error);
/* The part of that which concerns the user's private directory of sockets. */
bool places_runtime(char path[PATH_MAX], struct error *error);

/* Finds `warmjitd` or `warmjit-worker`: in WARMJIT_BINDIR, beside this code, on PATH, or under the
 * prefix that the build was configured with. */
bool places_program(const char *name, char path[PATH_MAX], struct error *error);

/* The prefix that warmjit is installed in: the directory above that of its programs. */
bool places_prefix(char path[PATH_MAX]);

/* The shim, among the libraries that go with this program. */
bool places_shim(char path[PATH_MAX], struct error *error);

/* Two processes with equal views see the same file at the same path. */
struct view {
    uint64_t mounts; /* inode of the mount namespace */
    uint64_t root_device;
    uint64_t root_inode;
};

struct view places_view(void);

#endif
