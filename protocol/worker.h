/* How to start and use warmjit-worker, which the daemon does, and a client that has no daemon.
 *
 * The worker's descriptor 3 is its control socket. It reads one "load" frame there, and answers
 * "loaded" or "error". From then on, each descriptor passed over that socket is a job: the worker
 * forks, and the child reads one "job" frame from it and answers "begun", then "done" or "error".
 * Closing a job's socket kills the job; closing the control socket ends the worker once its jobs
 * have.
 *
 *     load    release, the fields of a toolchain_spec, warm, scratch, memory, files
 *     loaded  title, files, pch (how far it can precompile), exposures
 *     job     request (a client's whole frame), warm {kind, build, and that kind's own}
 *     begun   (the child is alive)
 *     done    result, manifest, stamped, unstored, warm_fate, warm_size, time, parse_time
 *
 * These frames pass only between programs of one build, and may change in any release. */
#ifndef PROTOCOL_WORKER_H
#define PROTOCOL_WORKER_H

#include "protocol/request.h"

#define WORKER_PROGRAM "warmjit-worker"

enum { WORKER_CONTROL_FD = 3 };

struct worker_setup {
    bool warm;           /* serve a cache: warm up, and trace what each job reads */
    const char *scratch; /* a directory for it to create and remove; empty if it gets no job */
    uint64_t memory;     /* kill a job that holds more; 0 for no limit */
    struct span files;   /* the "files" of an earlier load, which spare it hashing them again */
};

/* How much of a source a compiler can precompile. */
enum pch_reach { REACH_NONE, REACH_BUILTINS, REACH_INCLUDES };

/* Faults of release 0.1 that only some compilers met; see server/cache/suspects.h. */
enum exposure {
    EXPOSED_TO_MISSING_HOOKS = 1 << 0,
    EXPOSED_TO_PCH_ALIASES = 1 << 1,
    EXPOSED_TO_LOST_LTOIR = 1 << 2,
    EXPOSED_TO_LOST_PACKING = 1 << 3,
};

/* The kinds of warm state, the best first; see server/warm/warm_state.h. */
#define WARM_KINDS(X) X(pch)

/* What became of the warm state that a job was given, or was to build. */
enum warm_fate {
    WARM_NONE,
    WARM_USED,
    WARM_REDONE, /* it may have changed the answer, so the job compiled again without it */
    WARM_STALE,
    WARM_BUILT,
    WARM_UNFIT, /* this request makes none that is safe to use */
};

void worker_put_load(struct writer *writer, const struct toolchain_spec *spec,
                     const struct worker_setup *setup);

/* The size of this kernel's huge pages; or 0 if it gives none, or none that a job would gain by. */
size_t worker_huge_page_size(void);

/* The environment to start the daemon or a worker in: this process's, without preloads. For a
 * worker, `spec` gives the compiler's variables and the loader path. One allocation, which the
 * caller frees; or NULL. */
char **helper_environment(const struct toolchain_spec *spec);

#endif
