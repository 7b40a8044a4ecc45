/* What the runners ask of snapshots: whether a queued request should wait for a snapshot, how its
 * compile starts, and what idle cores are used for.
 *
 * The rest of this folder, from the top down:
 *
 *     self_test, spot_check   show that a compiler's resumed compiles equal its plain compiles
 *     test_script             what the self-test compiles, for a library or for a driver's steps
 *     hindrance               says what has kept a compile from resuming
 *     attempt                 gets one answer from a worker, in stages if that helps
 *     stages, outline         plan where a compile resumes and where it stops
 *     snapshots               the live snapshots and their memory budget
 *     family, trust           what has been learnt about similar requests, and about each compiler
 *     guesses                 how many snapshots of steps have been left in vain
 *     prefix/                 where a source can be cut; the worker uses this too
 *
 * The daemon guesses and the worker decides, so a wrong guess here costs time but never changes an
 * answer. The worker's half is in server/worker/snapshot/. */
#ifndef SERVER_SNAPSHOT_POLICY_H
#define SERVER_SNAPSHOT_POLICY_H

#include "server/cache/cached_result.h"
#include "server/snapshot/attempt.h"

/* How busy the scheduler is. */
struct load {
    unsigned free_slots;
    bool has_queue;   /* some request waits for a job to start */
    bool is_draining; /* the daemon is stopping */
};

/* What is remembered about a queued request. Starts zeroed. */
struct snapshot_request {
    struct outline *outline;
    bool is_outlined; /* `outline` has been worked out, and may be NULL */
    struct attempt_wait wait;
};

/* Returns the request's outline, which `state` owns; or NULL if no snapshot can serve the request.
 */
struct outline *snapshot_request_outline(struct snapshot_request *state,
                                         const struct keyed_request *keyed,
                                         const struct toolchain *toolchain);
/* Whether another compile is about to leave a snapshot that is worth waiting for. */
bool snapshot_request_should_wait(struct snapshot_request *state, const struct keyed_request *keyed,
                                  const struct toolchain *toolchain);
void snapshot_request_release(struct snapshot_request *state);

/* The compile of a request, from the moment that it is given a slot. A member of its owner. */
struct snapshot_compile {
    const struct keyed_request *keyed;
    struct outline *outline; /* NULL for a plain compile */
    struct attempt attempt;  /* the owner sets its callbacks, and may kill it */
    bool is_upcoming;        /* it has an outline and has not started */
    LIST_ENTRY(snapshot_compile) link;
};

/* Retains `toolchain` and `outline`, and borrows `keyed`. */
void snapshot_compile_init(struct snapshot_compile *compile, const struct keyed_request *keyed,
                           struct toolchain *toolchain, struct outline *outline,
                           const struct load *load);
/* Starts the attempt. Returns false if the toolchain no longer has the identity in the key. */
bool snapshot_compile_start(struct snapshot_compile *compile);
/* Starts the self-test of the compile's compiler, if that is untested and `load` allows. */
void snapshot_compile_consider_self_test(const struct snapshot_compile *compile,
                                         const struct load *load);
/* Tells `warmjit explain` what, if anything, has kept the compile from resuming. Call this just
 * before the worker's answer `done` is given to the cache. */
void snapshot_compile_explain(const struct snapshot_compile *compile, const struct packet *done);
/* Takes note of the entry that the worker's answer `done` has become, for spot checks. */
void snapshot_compile_note_entry(const struct snapshot_compile *compile, struct packet *done,
                                 const struct cached_result *cached);
/* For a compile whose attempt has ended or was never started. */
void snapshot_compile_release(struct snapshot_compile *compile);

/* Whether a spot check is pending, and `load` leaves a core idle for the check. */
bool snapshot_policy_wants_spot_check(const struct load *load);

#endif
