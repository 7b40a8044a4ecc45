/* What the parent learns once, and every job inherits. */
#ifndef SERVER_WORKER_SESSION_H
#define SERVER_WORKER_SESSION_H

#include "server/worker/backend.h"

struct session {
    const struct backend *backend;
    struct toolchain_facts facts;
    bool warm;         /* it serves a cache */
    bool absolutizes;  /* the compiler puts the working directory before relative paths */
    char *untraceable; /* why nothing that this compiler makes may be stored, or NULL */
    char *scratch;
    const char *temporary; /* set in each job's own copy */
    uint64_t memory;
};

/* Runs the back end in a job. What the compiler prints, past its log, goes into the result:
 * nvJitLink reports a symbol that is defined twice in no other way. */
bool session_run(const struct session *session, struct compile_plan plan, struct result *result,
                 struct error *error);
/* Reads into `text` what the job with this directory has printed. */
struct span session_printed(const char *temporary, struct buffer *text);

#endif
