/* How to start and use warmjit-worker, which the daemon does, and a client that has no daemon.
 *
 * The worker's descriptor 3 is its control socket. It reads one "load" frame there, and answers
 * "loaded" or "error". From then on, each descriptor passed over that socket is a job: the worker
 * forks, and the child reads one "job" frame from it and answers "begun", then "done" or "error".
 * Closing a job's socket kills the job; closing the control socket ends the worker once its jobs
 * have.
 *
 *     load      release, the fields of a toolchain_spec, warm, scratch, memory, files
 *     loaded    title, files, exposures, test_option (nil if it can have no snapshots)
 *     job       request (a client's whole frame), checks (another job, at leisure), stages
 *     begun     (the child is alive)
 *     memory    size (that a program's processes hold, whenever that has changed much)
 *     done      result, manifest, stamped, unstored, time, cpu (with the snapshot's), spare_size
 *
 * A job with `stages` is compiled in pieces; see server/worker/snapshot/staged.h. They are:
 *
 *     cuts         the lines after which to stop, in order
 *     name         the last line until which the program's name is to wait, or -1
 *     macros       a map that says the same of each -D
 *     expressions  to make room for the name expressions of later jobs
 *     eager        to offer a snapshot however little it saves
 *     build        to end at the last cut
 *     rehash       that the timestamps of the snapshot's files are not to be trusted
 *
 * It sends a frame at each stop. If that offers a snapshot, the daemon answers with one byte, which
 * carries a control socket if it wants one. The snapshot says "paused" there, and then takes jobs
 * as a worker does. A job of a snapshot can get the socket of a job of the worker in the
 * same way, by "side_job". Any may end with "declined".
 *
 *     cut       line, offered, size, named, local, waiting (the macros not yet defined)
 *     paused    pid
 *     declined  obstacle, line, macros, why
 *
 * These frames pass only between programs of one build, and may change in any release. */
#ifndef PROTOCOL_WORKER_H
#define PROTOCOL_WORKER_H

#include "protocol/request.h"

#define WORKER_PROGRAM "warmjit-worker"

#define JOB_MEMORY_EXCEEDED "the compile needed more than WARMJIT_JOB_MEMORY (%s)"

enum { WORKER_CONTROL_FD = 3 };

struct worker_setup {
    bool warm;           /* serve a cache: warm up, and trace what each job reads */
    const char *scratch; /* a directory for it to create and remove; empty if it gets no job */
    uint64_t memory;     /* kill a job that holds more; 0 for no limit */
    struct span files;   /* the "files" of an earlier load, which spare it hashing them again */
};

/* Faults of release 0.1 that only some compilers met; see server/cache/suspects.h. */
enum exposure {
    EXPOSED_TO_MISSING_HOOKS = 1 << 0,
    EXPOSED_TO_PCH_ALIASES = 1 << 1,
    EXPOSED_TO_LOST_LTOIR = 1 << 2,
    EXPOSED_TO_LOST_PACKING = 1 << 3,
};

/* Why a job ends without an answer. The daemon then has another try. */
enum obstacle {
    OBSTACLE_NONE,  /* it was only to build snapshots, and has */
    OBSTACLE_STALE, /* a file that went into the snapshot has changed */
    OBSTACLE_MACRO, /* these macros cannot wait until that line */
    OBSTACLE_NAME,  /* nor can the program's name */
    OBSTACLE_CUT,   /* the compile cannot be stopped there */
    OBSTACLE_OTHER, /* this request needs a plain compile */
};

void worker_put_load(struct writer *writer, const struct toolchain_spec *spec,
                     const struct worker_setup *setup);

/* The environment to start the daemon or a worker in: this process's, without preloads. For a
 * worker, `spec` gives the compiler's variables and the loader path. One allocation, which the
 * caller frees; or NULL. */
char **helper_environment(const struct toolchain_spec *spec);

#endif
