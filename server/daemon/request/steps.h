/* The steps that a request takes on its way to a hit or a job:
 *
 *     1. Identify the toolchain, whose identity is part of the key.
 *     2. Make the key.
 *     3. Look in the cache.
 *     4. Look in the request's bundles, its remote cache and its upstream cache.
 *     5. Have the runner get ready to compile.
 *
 * A step that must wait parks the request. When woken, the request starts again from step 1, so no
 * step relies on what an earlier pass saw. */
#ifndef SERVER_DAEMON_REQUEST_STEPS_H
#define SERVER_DAEMON_REQUEST_STEPS_H

#include "server/cache/cached_result.h"
#include "server/cache/key.h"
#include "server/share/shared_lookup.h"
#include "server/toolchain/toolchain.h"

/* Who sent a request, and what state the daemon was in. */
struct arrival {
    uint64_t client;   /* the requests of one client share a turn in the queue */
    moment time;       /* taken after inotify's queue was read; see client_request_serve() */
    bool after_stop;   /* the daemon is stopping, so a miss is held and not compiled */
    bool bundles_only; /* the daemon compiles nothing, so a miss is handed back */
};

/* What a request keeps between passes. The owner sets `parked.wake` and hashes `keyed`. */
struct request_steps {
    struct keyed_request keyed;
    struct arrival arrival;
    struct toolchain *toolchain;
    struct waiter parked;
    struct shared_lookup lookup;
    bool has_missed;           /* the node's cache has been searched in vain */
    struct buffer miss_reason; /* why the key's latest entry does not serve; may be empty */
};

enum steps_result { STEPS_HIT, STEPS_NEED_JOB, STEPS_PARKED, STEPS_FAILED };

/* Fills in zeroed `steps`. Retains `packet`, which is the frame that `request` was read from. */
void steps_init(struct request_steps *steps, struct packet *packet, const struct request *request,
                const struct arrival *arrival);
/* Makes one pass. STEPS_HIT lends `*cached`, and STEPS_FAILED sets `error`. */
enum steps_result steps_take(struct request_steps *steps, struct cached_result **cached,
                             struct error *error);
/* Stops any waiting, and frees all but the packet. Returns a warning about the request's bundles or
 * remote cache, for the caller to free; or NULL. */
char *steps_end(struct request_steps *steps);

#endif
