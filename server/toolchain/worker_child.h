/* The daemon's handle on the process that does one job: a child of a warm parent, or of one of that
 * parent's snapshots. protocol/worker.h describes the frames. */
#ifndef SERVER_TOOLCHAIN_WORKER_CHILD_H
#define SERVER_TOOLCHAIN_WORKER_CHILD_H

#include "server/toolchain/warm_parent.h"

struct worker_child;

struct child_callbacks {
    /* Takes a "cut" frame. Returns a control socket for the snapshot that the frame offers, which
     * the caller closes; or -1 to have no snapshot. */
    int (*cut)(void *owner, wire_value cut);
    /* Takes the "done" or "declined" frame, or an error. ERROR_DISCONNECTED means that the snapshot
     * has died or does not answer. */
    parent_callback *ended;
    /* Takes the bytes of memory that a program's processes now hold. */
    void (*resized)(void *owner, uint64_t size);
    /* Takes a "step" frame. */
    void (*step)(void *owner, wire_value step);
};

/* `time_limit` is WARMJIT_JOB_TIMEOUT in nanoseconds, or 0 for none. */
void worker_children_open(int64_t time_limit);

/* Sends the "job" frame in `writer` to a new child, and frees the writer. The child is forked by
 * the snapshot whose control stream is `snapshot`, or by `parent` if that is NULL. `lender` is as
 * for stream_send(). Calls `ended` once, never before this returns, and then frees the handle. */
struct worker_child *worker_child_start(struct parent *parent, const struct stream *snapshot,
                                        struct writer *writer, void *lender,
                                        const struct child_callbacks *callbacks, void *owner);
/* Gives a child that has just been started a time limit other than WARMJIT_JOB_TIMEOUT. */
void worker_child_limit(struct worker_child *child, int64_t time_limit);
/* Kills a child that has not ended, and calls `ended` with `error` before returning. */
void worker_child_kill(struct worker_child *child, const struct error *error);
/* Kills every child likewise, since the daemon is stopping. */
void worker_children_kill(void);

#endif
