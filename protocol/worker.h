/* The conversation with warmjit-worker. The daemon starts workers, and so does a client that has no
 * daemon. These frames pass only between programs of one build, and may change in any release.
 *
 * The worker's descriptor 3 is its control socket. The worker reads a "load" frame there, and
 * answers "loaded" or "error". From then on, each descriptor that is passed over the control socket
 * is a job: the worker forks, and the child reads a "job" frame from that descriptor, answers
 * "begun", and ends with "done" or "error". Closing a job's socket kills the job. Closing the
 * control socket ends the worker once its jobs have ended.
 *
 *     load      release, the fields of a toolchain_spec, and those of a worker_setup
 *     loaded    title, files, test_option (nil if the compiler can have no snapshots)
 *     job       request (a client's whole frame), checks (true for a spot check), tests (true
 *               for a self-test), stages
 *     begun     no fields
 *     memory    size (of a program's processes; sent whenever that has changed much)
 *     done      result, manifest, stamped, unstored, time, cpu (at most `time`), spared (the CPU
 *               time that resuming from a snapshot has saved), spare_size (see spare.h), unfit
 *               (what in the request has ruled out its stages)
 *
 * A job that has `stages` is compiled in pieces; see server/worker/snapshot/. The stages are:
 *
 *     cuts         the lines after which to stop, in order
 *     name         the last line until which the program's name is withheld, or -1
 *     macros       a map that gives such a line for each macro
 *     expressions  true to make room for the name expressions of later jobs
 *     eager        true to offer a snapshot however little time it saves
 *     build        true to end at the last cut
 *     rehash       true if the timestamps of the snapshot's files are not to be trusted
 *     trusted      the digests of the steps' executables that may be paused, one after another
 *     room         the bytes of memory that a snapshot of steps may take
 *     beside       true to let a step run beside the next
 *
 * A staged job sends a "cut" frame at each stop. If the frame offers a snapshot, the daemon answers
 * with one byte, which carries a control socket if the daemon wants the snapshot. The snapshot says
 * "paused" on that socket, and then takes jobs as a worker does. A snapshot's job that needs a
 * second compile sends "side_job", and in the same way gets the socket of a new job of the warm
 * parent. Any staged job may end with "declined". A compiler with steps has a single "cut" frame,
 * after the compile, and sends a "step" frame when a step starts and again if it was resumed.
 *
 *     cut       line, offered, size, named, local, waiting (the macros that are still withheld)
 *     paused    pid
 *     step      program, code (the digest of the executable), resumed
 *     declined  obstacle, line, macros, why
 */
#ifndef PROTOCOL_WORKER_H
#define PROTOCOL_WORKER_H

#include "protocol/request.h"

#define WORKER_PROGRAM "warmjit-worker"

#define JOB_MEMORY_EXCEEDED "the compile needed more than WARMJIT_JOB_MEMORY (%s)"

enum { WORKER_CONTROL_FD = 3 };

struct worker_setup {
    bool warm; /* serve a cache: warm up, and trace what each job reads */
    const char
        *scratch; /* a directory for the worker to create and remove; empty if no job will come */
    uint64_t memory;   /* the worker kills a job that holds more bytes; 0 for no limit */
    struct span files; /* the "files" of an earlier "loaded" frame, to spare hashing them again */
};

/* Why a staged job has declined. The daemon then tries again more cautiously. */
enum obstacle {
    OBSTACLE_NONE,   /* the job was only to build snapshots, and has done so */
    OBSTACLE_STALE,  /* a file that went into the snapshot has changed */
    OBSTACLE_MACRO,  /* the named macros cannot be withheld until that line */
    OBSTACLE_NAME,   /* nor can the program's name */
    OBSTACLE_CUT,    /* the compile cannot be stopped there */
    OBSTACLE_BESIDE, /* this request's steps must run in turn */
    OBSTACLE_OTHER,  /* this request needs a plain compile */
};

void worker_put_load(struct writer *writer, const struct toolchain_spec *spec,
                     const struct worker_setup *setup);

/* Returns the environment in which to start the daemon or a worker: this process's, without
 * preloads. For a worker, `spec` gives the compiler's variables and the loader path. The result is
 * a single allocation, which the caller frees; or NULL if memory runs out. */
char **helper_environment(const struct toolchain_spec *spec);

#endif
