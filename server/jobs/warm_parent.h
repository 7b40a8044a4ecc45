/* The daemon's side of a warm parent: one warmjit-worker process, and the child that it
 * forks for each job.
 * protocol/worker.h describes what passes between them. */
#ifndef SERVER_JOBS_WARM_PARENT_H
#define SERVER_JOBS_WARM_PARENT_H

#include "protocol/worker.h"
#include "server/base/stream.h"

struct parent_settings {
    const char *program;
    const char *scratch; /* each parent gets a directory in here */
    uint64_t job_memory;
    int64_t job_timeout;
};

/* Reports a frame, or else an error. Neither outlives the call unless retained. */
typedef void parent_callback(void *owner, struct packet *packet, const struct error *error);

struct parent; /* it can be retained */
struct worker_child;

void parents_open(const struct parent_settings *chosen);

/* Calls back with the "loaded" frame; and with an error if the worker
 * fails, before that or after. `files` is as in struct worker_setup. Returns NULL if no process
 * could be started. */
struct parent *parent_start(const struct toolchain_spec *spec, struct span files,
                            parent_callback *callback, void *owner, struct error *error);
/* Ends the parent once its running jobs are done, and frees it. No callback follows. */
void parent_retire(struct parent *parent);

/* Kills every worker, running jobs and all. */
void parents_kill(void);
/* After that and the loop's end: waits a moment for all that they have forked, which may still be
 * keeping a file system busy. */
void parents_close(void);
/* Continues those that are stopped now and were at the last call. A stopped parent neither loads
 * nor forks, and does not see its jobs crash or pass their memory limit. */
void parents_continue(void);

/* No two parents of one daemon have the same. */
uint64_t parent_serial(const struct parent *parent);
bool parent_is_serving(const struct parent *parent);
int parent_pid(const struct parent *parent);

struct child_callbacks {
    /* Takes a "cut" frame, and returns a socket to pass on if that offers a snapshot; or -1. */
    int (*cut)(void *owner, wire_value cut);
    /* Takes the "done" or "declined" frame, or an error. ERROR_DISCONNECTED is that of a snapshot
     * that has died or does not answer. */
    parent_callback *ended;
    /* Takes the size of a program's processes. */
    void (*resized)(void *owner, uint64_t size);
};

/* Sends the "job" frame in `writer` to a new child: of the parent, or of the snapshot of it that
 * has this control stream. It ends once, and never before this returns. */
struct worker_child *parent_fork(struct parent *parent, const struct stream *snapshot,
                                 struct writer *writer, void *lender,
                                 const struct child_callbacks *callbacks, void *owner);
/* Gives one that has just been forked a time limit of its own. */
void worker_child_limit(struct worker_child *child, int64_t time_limit);
/* Kills a child that has not called back, and makes it call back with `error`. */
void worker_child_kill(struct worker_child *child, const struct error *error);

#endif
