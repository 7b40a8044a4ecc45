/* Snapshots of a compiler that is a program, such as nvcc or Clang for HIP.
 *
 * Such a compiler is a driver. It starts a program for each step of the compile, and the steps
 * spend most of their time on headers. So the driver always runs from the start, and each step has
 * a paused process of its own:
 *
 * 1. Before main(), the tracer in each step asks the job for orders
 *    (server/worker/trace/program/step_link.h). The job recognises the step (step_ops.h).
 * 2. In a compile that is to leave a snapshot, the step runs until it first needs its input past
 * the cut. There it forks a copy, which stays paused (paused_step.h), and goes on.
 * 3. If the compile succeeds, the job offers the daemon all the paused steps as a single snapshot
 *    (step_snapshot.h), which has the job's trace of the files that the steps read before the cut.
 * 4. A later job of the snapshot starts the driver, and checks those files meanwhile. If a step has
 * the same command line as a paused step, and its input starts with the same bytes, a child of the
 * paused step does the work. Any other step runs in the ordinary way.
 *
 * Nothing in a step's memory is rewritten for the new request. The tracer gives nvcc the same
 * process id, Clang's driver the same random numbers, and both the same temporary directory in
 * every job. So equal requests have equal command lines.
 *
 * Where a core is free, a step may also run beside those that follow it (side_by_side.h). */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_STEPS_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_STEPS_H

#include "server/worker/compilers/backend.h"
#include "server/worker/snapshot/orders.h"

/* Does the work of `backend->compile()` for a compiler with steps, as `orders` say. Returns as
 * compile() does, unless the job declines. If the daemon wants a snapshot of the compile, sets
 * `*control` to the snapshot's control socket, and the caller must fork the snapshot. Otherwise
 * sets
 * `*control` to -1. */
bool steps_compile(const struct backend *backend, const struct compile_plan *plan,
                   const struct stage_orders *orders, int *control, struct result *result,
                   struct error *error);

/* The CPU time of the latest compile's steps that were no children of the driver. */
int64_t steps_cpu_time(void);
/* The CPU time that resumed steps have spared the latest compile. */
int64_t steps_spared_time(void);
/* Says why a step of the latest compile could have no snapshot, or returns NULL. */
const char *steps_hindrance(void);

#endif
