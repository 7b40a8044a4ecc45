/* A compile that is given its source a piece at a time, so that it can be forked on the way.
 *
 * The compiler begins with a stand-in request: a source of spaces, a placeholder for a name, and
 * only some of the -D options. Its copy of that source is then overwritten just ahead of it. Each
 * piece ends at a cut (see server/snapshot/prefix/cuts.h) and is padded to the edge of a page,
 * which is guarded. When the compiler touches that page, it has parsed all before it and nothing
 * after, and a fork of the process is a snapshot. The name and each -D are given at the last cut
 * that is safe.
 *
 * Whenever the answer might differ from a plain compile's, the job ends by report_obstacle(). */
#ifndef SERVER_WORKER_SNAPSHOT_STAGED_H
#define SERVER_WORKER_SNAPSHOT_STAGED_H

#include "server/worker/compilers/backend.h"

/* Does what the back end's compile() does, by the daemon's `orders`.
 *
 * At each cut where the daemon wants a snapshot, it calls `leave` with that one's control socket.
 * `leave` also returns in each job that is forked from the snapshot, once that has called
 * staged_adopt(). So does this function, with that job's result. */
bool staged_compile(const struct backend *backend, const struct compile_plan *plan,
                    wire_value orders, void (*leave)(int control), struct result *result,
                    struct error *error);
/* Makes the compile that was stopped into one of this request. */
void staged_adopt(const struct compile_plan *plan, wire_value orders);
/* The CPU time that the snapshot had spent on it before this process was forked. */
int64_t staged_inherited_time(void);

#endif
