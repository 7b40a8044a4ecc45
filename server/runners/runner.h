/* The daemon's half of a runner; protocol/runner.h says what the three runners are.
 *
 * A job hands its request to a runner and gets a compile_output or an error. The queue, the
 * scheduler and the leases know a runner only by the functions in `struct runner_ops`.
 *
 * A request that has missed in the cache, and the run that compiles it, go through these calls:
 *
 *     identify, prepare     before the request is queued
 *     is_ready              while the request is queued; likewise lacks_memory
 *     new_run               when the request's turn has come; the job then seeks its lease
 *     start                 unless another daemon has the lease
 *     poll, request_left    any number of times, until the run calls `ended`
 *     stored                if the run gave an output, once the cache has taken it
 *     free_run              always
 */
#ifndef SERVER_RUNNERS_RUNNER_H
#define SERVER_RUNNERS_RUNNER_H

#include "server/cache/cached_result.h"
#include "server/cache/compile_output.h"
#include "server/snapshot/policy.h"

/* A request that has missed in the cache, as its runner sees it. */
struct run_request {
    const struct keyed_request *keyed;
    struct toolchain *toolchain;
    bool needs_plain_compile; /* a snapshot may have spoiled or lost an earlier compile */
    uint64_t forecast;        /* for a prediction, the id of its forecast; otherwise 0 */
    /* The runner's own. Starts zeroed, and is freed by run_request_release(). */
    struct snapshot_request snapshots;
};

/* A run that ends with this very error has not failed, and its job's requests are queued again. */
extern const struct error run_interrupted;

/* How a run reaches the job that owns it. Each function takes the `owner` given to new_run(). */
struct run_callbacks {
    /* Called once after a successful start(), and never from within start(). Takes an output or an
     * error, neither of which outlives the call. The owner may free the run in this call. */
    void (*ended)(void *owner, const struct compile_output *output, const struct error *error);
    /* Returns the waiting request that follows `request`; the first for NULL; NULL after the last.
     */
    struct run_request *(*next_request)(void *owner, struct run_request *request);
    /* Tells the client that sent `request` to compile in its own process. */
    void (*ask_caller)(void *owner, struct run_request *request);
};

/* One compile. Each runner has this struct as the first member of its own. */
struct run {
    const struct runner_ops *ops;
    const struct run_callbacks *callbacks;
    void *owner;
};

/* A function may be NULL only where its comment starts with "Optional". */
struct runner_ops {
    /* Whether a run uses the daemon's cores, and so counts against WARMJIT_JOBS. */
    bool takes_slot;

    /* Optional. Brings the toolchain's identity, which is part of the key, up to date for a request
     * that `arrived` at that moment. PROGRESS_PARKED has parked `waiter`. */
    enum progress (*identify)(struct toolchain *toolchain, moment arrived, struct waiter *waiter,
                              struct error *error);
    /* Optional. Gets ready to compile `key`, such as by starting a worker. Returns as above. */
    enum progress (*prepare)(struct toolchain *toolchain, const struct digest *key, moment arrived,
                             struct waiter *waiter, struct error *error);
    /* Optional. Returns false while a queued request is better left waiting. */
    bool (*is_ready)(struct run_request *request);
    /* Optional. Returns true while the runs that are under way leave no memory for another. */
    bool (*lacks_memory)(void);

    /* Returns a run for `request`, whose key and text are also in `keyed`. The run keeps `keyed`,
     * which must outlive it, but not `request`. */
    struct run *(*new_run)(struct run_request *request, const struct keyed_request *keyed,
                           const struct load *load);
    /* Returns false, and never calls `ended`, if the toolchain has changed since prepare(). */
    bool (*start)(struct run *run);
    /* Lets a run look at the world: after each scheduling pass while the run is under way, and once
     * more when its output is being stored. A run that is under way may end in this call. */
    void (*poll)(struct run *run, const struct load *load);
    /* Optional. Tells a run that is under way that `request` has stopped waiting for it. */
    void (*request_left)(struct run *run, const struct run_request *request);
    /* Stops a run that is under way, which calls `ended` with `error` before this returns. */
    void (*kill)(struct run *run, const struct error *error);
    /* Optional. Shows a run the entry that its output has become. */
    void (*stored)(struct run *run, const struct cached_result *cached);
    void (*free_run)(struct run *run);
};

static inline void run_request_release(struct run_request *request)
{
    snapshot_request_release(&request->snapshots);
}

#endif
