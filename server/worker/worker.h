/* What the parent learns once, and every job inherits. */
#ifndef SERVER_WORKER_WORKER_H
#define SERVER_WORKER_WORKER_H

#include "server/worker/compilers/backend.h"

struct worker {
    const struct backend *backend;
    struct compiler_info info;
    bool warm;         /* it serves a cache */
    bool absolutizes;  /* the compiler puts the working directory before relative paths */
    char *untraceable; /* why nothing that this compiler makes may be stored, or NULL */
    char *scratch;
    const char *temporary; /* set in each job's own copy */
    uint64_t memory;
};

/* Runs the back end in a job. What the compiler prints, past its log, goes into the result:
 * nvJitLink reports a symbol that is defined twice in no other way. */
bool worker_run(const struct worker *worker, struct compile_plan plan, struct result *result,
                struct error *error);
/* Reads into `text` what the job with this directory has printed. */
struct span job_printed(const char *temporary, struct buffer *text);

#endif
