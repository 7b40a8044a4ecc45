/* The life of one compile, or of one link whose inputs are all at hand. Its steps are:
 *
 *     identify the toolchain -> make the key -> cache -> bundles, remote cache -> warm parent ->
 * job
 *
 * A step that must wait parks the request, which then starts over from the top. So no step relies
 * on what an earlier pass saw.
 *
 *     NEW -> HASHING -> CHECKING -> DONE
 *                        |  ^
 *                        v  |
 *                  PARKED or WAITING_FOR_JOB
 *
 * A small request skips HASHING. From any state, cancelling leads to DONE. */
#ifndef SERVER_DAEMON_PENDING_REQUEST_H
#define SERVER_DAEMON_PENDING_REQUEST_H

#include "server/base/task.h"
#include "server/jobs/job_queue.h"
#include "server/share/shared_lookup.h"

enum pending_state {
    PENDING_NEW,
    PENDING_HASHING,  /* on the pool, which is reading `keyed` */
    PENDING_CHECKING, /* it is taking the steps, and is never left so between callbacks */
    PENDING_PARKED,   /* on something that should be quick: a disk, a server, a worker's start */
    PENDING_WAITING_FOR_JOB,
    PENDING_DONE,
};

struct pending_request {
    struct refcount refcount;

    /* Set by its owner, before pending_start(). */
    void (*done)(struct pending_request *pending);    /* not called once it has been cancelled */
    void (*claimed)(struct pending_request *pending); /* its caller is to compile it */
    void *owner;
    size_t place;      /* for the owner to use */
    moment arrived;    /* changes made before then must have been drained */
    bool after_stop;   /* the daemon is stopping, so a miss is held and not compiled */
    bool bundles_only; /* a miss is handed back */

    /* For `done`, and only until it returns. It may retain the result. */
    struct cached_result *cached; /* or else */
    const struct error *error;
    enum outcome outcome;
    const char *warning; /* why a bundle or the remote cache was passed over, or NULL */

    enum pending_state state;
    TAILQ_ENTRY(pending_request) link;
    struct keyed_request keyed;
    struct task hashing;
    struct waiter parked;
    int64_t parked_at; /* by clock_now() */
    struct shared_lookup lookup;
    struct job_waiter waiter;
    bool joined; /* it has waited for someone else's compile */
    unsigned lost_jobs;
    unsigned empty_jobs;
};

/* `packet` is the frame that `request` was read from. Requests of one `client` share a turn. */
struct pending_request *pending_new(struct packet *packet, const struct request *request,
                                    uint64_t client);
/* `done` may be called before this returns. */
void pending_start(struct pending_request *pending);
/* Cancels it, unless it is done. Accepts NULL, and may be called from `done`. */
void pending_free(struct pending_request *pending);

/* Hands back those that have been parked for longer than this, on what has no limit of its own. */
void pending_expire(int64_t patience);

#endif
