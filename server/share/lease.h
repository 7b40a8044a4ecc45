/* Leases, which make daemons compile each key only once between them. One daemon takes the lease on
 * a key and compiles, while the other daemons poll for its entry. The lease is taken at two levels:
 * first among the daemons of the node (node_lease.h), and then in the remote cache. So only one
 * daemon of each node asks the remote cache.
 *
 *     claiming on the node -> claiming in the remote cache -> held, and renewed until ended
 *              |                        |
 *              +------> polling <-------+
 *
 * server/jobs/job.h has the same states from the job's side. */
#ifndef SERVER_SHARE_LEASE_H
#define SERVER_SHARE_LEASE_H

#include "protocol/request.h"
#include "server/cache/entry.h"

enum lease_event {
    LEASE_COMPILE,    /* this daemon has the lease, or must compile without a lease */
    LEASE_WAIT,       /* another daemon has the lease; repeats until an event below comes */
    LEASE_LOOK_AGAIN, /* the cache has new entries for the key, or the lease is now free */
    LEASE_GIVE_UP,    /* the lease's holder has taken too long */
};

typedef void lease_callback(void *owner, enum lease_event event);

struct lease;

/* Starts to claim the lease on `key`, and reports progress to `callback`, though never before
 * returning. `sharing` must stay valid until the caller passes the result to lease_end(). */
struct lease *lease_seek(const struct sharing *sharing, const struct digest *key,
                         lease_callback *callback, void *owner);
/* Returns the first warning that the remote cache gave while `lease` was sought, or NULL. The
 * caller frees the text. A lookup alone would miss some failures: a server that is full, or closed
 * to writers, answers a fetch but refuses the lease. */
char *lease_take_warning(struct lease *lease);
/* Publishes the entry `compiled` in the remote cache, then releases and frees `lease`. No callback
 * follows. `compiled` is NULL if the job produced no entry. `lease` is NULL for a compile that
 * sought no lease. */
void lease_end(struct lease *lease, const struct sharing *sharing, const struct entry_id *compiled);

#endif
