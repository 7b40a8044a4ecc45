/* The daemon's handle on a warm parent: a warmjit-worker process that keeps one toolchain loaded,
 * and forks a child for each job (worker_child.h). protocol/worker.h describes the frames. */
#ifndef SERVER_TOOLCHAIN_WARM_PARENT_H
#define SERVER_TOOLCHAIN_WARM_PARENT_H

#include "protocol/worker.h"
#include "server/base/stream.h"

struct parent_settings {
    const char *program;
    const char *scratch; /* each parent gets a directory in here */
    uint64_t job_memory;
    void (*retired)(uint64_t serial); /* told of each parent that is retired */
};

/* Takes a frame or else an error. Neither outlives the call, unless the packet is retained. */
typedef void parent_callback(void *owner, struct packet *packet, const struct error *error);

struct parent; /* counted with retain() and release() */

void parents_open(const struct parent_settings *chosen);

/* Starts a worker for `spec`. Calls back with the worker's "loaded" frame; and with an error if the
 * worker fails, before or after loading. `files` is as in struct worker_setup. Returns NULL if no
 * process could be started. */
struct parent *parent_start(const struct toolchain_spec *spec, struct span files,
                            parent_callback *callback, void *owner, struct error *error);
/* Ends the parent once its running jobs are done, and releases the owner's reference. No callback
 * follows. */
void parent_retire(struct parent *parent);

/* Kills every parent, and makes the daemon the reaper of the processes that they leave. */
void parents_kill(void);
/* Call after parents_kill() and the loop's end. Waits up to 2 s for the parents' descendants, which
 * may still be keeping a file system busy. */
void parents_close(void);
/* Continues each parent that is stopped now and was stopped at the last call. A stopped parent
 * neither loads nor forks, and does not see its jobs crash or pass their memory limit. */
void parents_continue(void);

/* No two parents of one daemon have the same serial number, and none has 0. */
uint64_t parent_serial(const struct parent *parent);
/* False once the parent has been retired. */
bool parent_is_serving(const struct parent *parent);
int parent_pid(const struct parent *parent);

/* ---- For worker_child.c. ---- */

/* The socket over which a parent that is serving takes jobs. */
const struct stream *parent_control(const struct parent *parent);
/* Tells the parent's owner that the parent is of no further use. */
void parent_report_failure(struct parent *parent, const struct error *error);
/* Between these two calls the parent stays alive, even if it is retired. */
void parent_begin_job(struct parent *parent);
void parent_end_job(struct parent *parent);

#endif
