/* The state that a worker sets up once, when it loads its compiler, and that every job inherits
 * by fork. The loaded worker, which forks the jobs, is called the warm parent. */
#ifndef SERVER_WORKER_WORKER_H
#define SERVER_WORKER_WORKER_H

#include <sys/types.h>

#include "server/worker/compilers/backend.h"

struct worker {
    const struct compiler *compiler;
    const struct backend *backend;
    struct compiler_info info;
    /* True in the daemon's workers, which warm the compiler up and trace each job. False in a
     * worker that a client has started for itself. */
    bool serves_cache;
    /* The compiler prefixes relative paths with the working directory before using them. */
    bool makes_paths_absolute;
    /* Why the compiler's file accesses cannot be traced, or NULL. If set, nothing is stored. */
    char *untraceable;
    char *work_directory;  /* holds the directories of all jobs and snapshots */
    const char *temporary; /* in a job: the job's own directory, or NULL if none could be created */
    uint64_t memory;       /* the most bytes that a job may hold, or 0 for no limit */
};

#endif
