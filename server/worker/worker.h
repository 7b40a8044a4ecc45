/* What a warm parent learns once, and every job inherits. */
#ifndef SERVER_WORKER_WORKER_H
#define SERVER_WORKER_WORKER_H

#include <sys/types.h>

#include "server/worker/compilers/backend.h"

struct worker {
    const struct backend *backend;
    struct compiler_info info;
    bool serves_cache; /* and so warms up, and traces its jobs */
    bool absolutizes;  /* the compiler puts the working directory before relative paths */
    char *untraceable; /* why nothing that this compiler makes may be stored, or NULL */
    char *work_directory;
    const char *temporary; /* a job's own directory, or NULL if none could be made */
    uint64_t memory;
};

#endif
