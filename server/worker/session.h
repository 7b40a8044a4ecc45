/* What the parent learns once, and every job inherits. */
#ifndef SERVER_WORKER_SESSION_H
#define SERVER_WORKER_SESSION_H

#include "server/worker/backend.h"

struct session {
    const struct backend *backend;
    struct toolchain_facts facts;
    bool warm;        /* it serves a cache */
    bool absolutizes; /* the compiler puts the working directory before relative paths */
    char *scratch;
    uint64_t memory;
};

#endif
