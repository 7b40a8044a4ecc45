/* Single flight across daemons: one takes a lease on a key and compiles, and the others watch for
 * its result. The daemons of a node settle it among themselves first, so only one of them goes on
 * to ask the remote cache.
 *
 *     claiming on the node -> claiming in the remote cache -> held, and renewed until it ends
 *              |                        |
 *              +------> watching <------+
 *
 * server/jobs/job.h has the same states, as its job sees them. */
#ifndef SERVER_SHARE_LEASE_H
#define SERVER_SHARE_LEASE_H

#include "protocol/request.h"
#include "server/cache/entry.h"

enum lease_event {
    LEASE_COMPILE,    /* this daemon has the lease, or is to do without */
    LEASE_WAIT,       /* another has it. This comes again and again, until one of the next two */
    LEASE_LOOK_AGAIN, /* there are new entries in the cache, or the lease is free */
    LEASE_GIVE_UP,    /* its holder has taken too long */
};

typedef void lease_callback(void *owner, enum lease_event event);

struct lease;

/* Never calls back before it returns. `sharing` must last until the lease is ended. */
struct lease *lease_seek(const struct sharing *sharing, const struct digest *key,
                         lease_callback *callback, void *owner);
/* Returns what went wrong with the remote cache while the lease was sought, for the caller to free;
 * or NULL. A server that is full, or closed to writers, answers a fetch and refuses the lease. */
char *lease_take_trouble(struct lease *lease);
/* Lets go, after storing the entry that was `made`, if one was. No callback follows. `lease` may be
 * NULL, for a compile that sought none. */
void lease_end(struct lease *lease, const struct sharing *sharing, const struct entry_id *made);

#endif
