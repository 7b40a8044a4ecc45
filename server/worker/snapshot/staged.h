/* A staged compile: the compiler is given its source a piece at a time, so that the process can
 * be forked between pieces. The fork is a snapshot. A later request that starts with the same
 * text resumes from the snapshot, and so skips the parsing of the headers that the two requests
 * share.
 *
 * No compiler has an interface for this, so it is done from the outside:
 *
 * 1. The compiler is started on a stand-in request. The stand-in's source is all spaces, its
 *    name is a placeholder, and it lacks the -D options that later requests may want to change.
 * 2. When the compiler looks for its built-in header, it has copied the source into its heap. A
 *    file hook finds that copy (ops.h), and protects a page of it against reading (guard.h). The
 *    start of the protected page is called the edge.
 * 3. The compiler reads up to the edge and faults. The SIGSEGV handler now runs on top of the
 *    compiler's own stack frames, with everything before the edge parsed and nothing after the
 *    edge read. This is called a stop.
 * 4. The handler checks that the compiler has not used the name or a macro that is still
 *    deferred (late_name.h, late_macros.h). It then offers the daemon a snapshot, and forks if
 *    the daemon wants one (snapshot_process.h).
 * 5. The handler writes the next piece of the real source at the edge. A piece ends at a cut
 *    (server/snapshot/prefix/cuts.h), and is padded up to a new edge. The name and each macro
 *    are written at the last cut that is safe for them. The handler returns, the faulting read
 *    is repeated, and the compile continues with step 3 until the last piece has been written.
 *
 * A child of a snapshot begins its life inside the handler, at step 4. The child takes over its
 * own request with staged_adopt(), writes the rest of its own source in step 5, and returns into
 * the compiler through the stack frames of the job that left the snapshot.
 *
 * A "plain" compile is one that is not staged. Whenever the result might differ from a plain
 * compile's, the job declines (report.h), and the daemon tries again another way. */
#ifndef SERVER_WORKER_SNAPSHOT_STAGED_H
#define SERVER_WORKER_SNAPSHOT_STAGED_H

#include "server/worker/compilers/backend.h"
#include "server/worker/snapshot/orders.h"

/* Does the work of `backend->compile()`, in the stages that `orders` give. Compiles plainly if
 * the compiler or the request does not allow stages. Returns as compile() does, unless the job
 * declines.
 *
 * At each cut where the daemon wants a snapshot, calls `leave_snapshot` with the new snapshot's
 * control socket. `leave_snapshot` returns once in this process, and again in every job that the
 * snapshot forks, after calling staged_adopt() there. So this function too returns in each of
 * those jobs, with that job's result. */
bool staged_compile(const struct backend *backend, const struct compile_plan *plan,
                    struct stage_orders orders, void (*leave_snapshot)(int control),
                    struct result *result, struct error *error);
/* In a child of a snapshot: turns the stopped compile into a compile of the request in `plan`.
 * Declines the job if that request does not fit the snapshot. */
void staged_adopt(const struct compile_plan *plan, struct stage_orders orders);

#endif
