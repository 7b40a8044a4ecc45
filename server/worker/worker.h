/* What a warm parent learns once, and every job inherits. */
#ifndef SERVER_WORKER_WORKER_H
#define SERVER_WORKER_WORKER_H

#include "server/worker/compilers/backend.h"

struct worker {
    const struct backend *backend;
    struct compiler_info info;
    bool serves_cache; /* and so warms up, and traces its jobs */
    bool absolutizes;  /* the compiler puts the working directory before relative paths */
    char *untraceable; /* why nothing that this compiler makes may be stored, or NULL */
    char *work_directory;
    const char *temporary; /* set in each job's own copy */
    uint64_t memory;
};

/* Runs the source tools and the back end, in a job. What they print goes into the result. */
bool worker_run(const struct worker *worker, struct compile_plan plan, struct result *result,
                struct error *error);

#endif
