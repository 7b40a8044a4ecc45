/* A run in a child of a warm parent, or of one of its snapshots. The library runner is just this,
 * and the program runner adds the memory gate to it. Each function but the first has the contract
 * of the member of `struct runner_ops` that it is named for. */
#ifndef SERVER_RUNNERS_WORKER_RUN_H
#define SERVER_RUNNERS_WORKER_RUN_H

#include "server/runners/runner.h"

struct worker_run {
    struct run run;
    struct snapshot_compile compile;
    struct packet *done; /* the worker's answer, once there is one */
};

/* Fills in a zeroed run, as new_run() would. */
void worker_run_init(struct worker_run *run, struct run_request *request,
                     const struct keyed_request *keyed, const struct load *load);

enum progress worker_run_prepare(struct toolchain *toolchain, const struct digest *key,
                                 moment arrived, struct waiter *waiter, struct error *error);
bool worker_run_is_ready(struct run_request *request);
bool worker_run_start(struct run *run);
void worker_run_poll(struct run *run, const struct load *load);
void worker_run_kill(struct run *run, const struct error *error);
void worker_run_stored(struct run *run, const struct cached_result *cached);
void worker_run_free(struct run *run);

/* Stops a run that is under way, and sends its requests back to the queue. */
void worker_run_requeue(struct worker_run *run);

#endif
