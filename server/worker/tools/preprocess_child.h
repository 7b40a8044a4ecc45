/* Runs another program as a part of a job.
 *
 * The worker's hooks do not reach into it, so it runs under ptrace. Before each of its file calls
 * the job makes a like one of its own, which the hooks do see. The manifest thus gets all that the
 * program and its children read, miss or execute. */
#ifndef SERVER_WORKER_TOOLS_PREPROCESS_CHILD_H
#define SERVER_WORKER_TOOLS_PREPROCESS_CHILD_H

#include "common/error.h"

struct child {
    char *const *arguments; /* the first is the program's path */
    const char *out, *log;  /* files for its standard output and error */
    struct span alias;      /* a prefix of paths, to be recorded as `aliased` */
    struct span aliased;
    uint64_t memory; /* a limit, or 0 */
    bool traced;
};

/* Searches the absolute directories in PATH. Returns NULL if none has the program. */
const char *child_find(const char *name);
/* Sets `status` as wait() does. Fails with ERROR_HANDBACK where ptrace is forbidden. */
bool child_run(const struct child *child, int *status, struct error *error);

#endif
