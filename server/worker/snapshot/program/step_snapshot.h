/* The snapshot of a compiler driver: the paused steps of a single compile, which are all at the
 * same cut of the source. The job that leaves the snapshot collects the paused steps here, and then
 * forks the worker process that the daemon knows as the snapshot. That process and its jobs inherit
 * this module's state, and with it the sockets that keep the paused steps alive. Nothing is ever
 * freed. */
#ifndef SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_SNAPSHOT_H
#define SERVER_WORKER_SNAPSHOT_PROGRAM_STEP_SNAPSHOT_H

#include "server/worker/snapshot/orders.h"
#include "server/worker/snapshot/program/paused_step.h"

/* ---- In the job that leaves the snapshot. ---- */

/* Starts an empty snapshot of the compile of `request`, at the cut that `orders` give. Returns
 * false if no snapshot is wanted there. */
bool step_snapshot_begin(const struct request *request, const struct stage_orders *orders);
/* Sets where `step` is to pause, if the step has such a place. */
void step_snapshot_plan_pause(struct step *step);
/* Answers a child that has paused. Adds the step, which takes `bytes` of memory, if that leaves
 * room for `reserved` more. Returns the paused step, or NULL. */
struct paused_step *step_snapshot_add(const struct step *step, uint64_t bytes, uint64_t reserved);
/* Keeps the file at `path` as the guess for later compiles; see side_by_side.h. */
void step_snapshot_keep_guess(const char *path);
/* Offers the snapshot to the daemon. Returns a control socket if the daemon wants it, or else -1.
 */
int step_snapshot_offer(void);

/* ---- In the snapshot's jobs. ---- */

/* Whether this job is a snapshot's. Ask before step_snapshot_begin(). */
bool step_snapshot_is_inherited(void);
/* Returns what step_snapshot_keep_guess() has kept, which is empty in any other job. */
struct span step_snapshot_guess(void);
/* Has each paused step fork a spare child, if there is room for those. */
void step_snapshot_fork_spares(void);
/* Returns the paused step that can do the work of `step`, or NULL. Declines the job if the daemon
 * needs to learn that a macro of `request` affects the text before the cut. */
struct paused_step *step_snapshot_find(const struct step *step, const struct request *request);

#endif
