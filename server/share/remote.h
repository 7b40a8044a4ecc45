/* The remote caches that requests have named, as the loop's thread uses them.
 *
 * A remote cache is a shared store (shared_store.h) with a queue of exchanges
 * (remote_queue.h). This module turns lookups, leases, uploads and withdrawals into such exchanges.
 * It also holds the uploads that can wait, and the withdrawals that an outage has postponed. The
 * home store (common/home_store.h) and the upstream cache are remote caches to this module too. */
#ifndef SERVER_SHARE_REMOTE_H
#define SERVER_SHARE_REMOTE_H

#include "protocol/request.h"
#include "server/base/waitlist.h"
#include "server/share/remote_queue.h"

struct remote_settings {
    int64_t timeout;          /* of one command */
    int64_t lease_time;       /* how long a dead node's lease holds up other nodes */
    int64_t lease_wait_limit; /* how long a node waits for a live node's compile */
};

struct remote;

void remotes_open(const struct remote_settings *chosen);
const struct remote_settings *remote_settings(void);
/* Call after the loop has ended. Fails if a thread is still stuck, in which case only _exit() can
 * end the process. */
bool remotes_close(void);
/* Hangs up the connections that were opened for prefetches. */
void remotes_rest(void);
/* Whether any remote cache has offers left to upload; see remote_offer(). */
bool remotes_are_uploading(void);

/* Returns the kind of store at `url`, which must have been checked. */
const struct store_kind *remote_kind(struct span url);
/* Returns the remote cache that `sharing` names, or else its home store. The result lasts as long
 * as the daemon. Returns NULL if `sharing` names neither, if the home is known to be local, or if
 * the daemon has used too many stores. The URL must have been checked. A prediction gets the same
 * store by way of another queue, so that no request waits behind its leases and uploads. */
struct remote *remote_for(const struct sharing *sharing);
/* Likewise for the upstream cache, with which EXCHANGE_FETCH is the only step allowed. */
struct remote *remote_upstream_for(const struct sharing *sharing);
/* Returns the steps by which a request with these settings fetches entries. */
unsigned remote_fetch_steps(const struct sharing *sharing);

/* The next four calls copy the keys in `sharing`, by which entries are checked and signed. */

/* Runs an exchange with `steps` (see enum exchange_step) for `key`. Calls `done`, unless NULL, once
 * and never before returning. A call whose `lease_id` is 0 waits behind the calls about leases, and
 * gets an empty reply if the queue is too long. */
void remote_ask(struct remote *remote, const struct sharing *sharing, unsigned steps,
                const struct digest *key, uint64_t lease_id, remote_callback *done, void *owner);
/* Like remote_ask(), for the lookup of a prediction; see prefetch.h. Returns false, and never calls
 * `done`, if the store is suspended. */
bool remote_prefetch(struct remote *remote, const struct sharing *sharing, unsigned steps,
                     const struct digest *key, remote_callback *done, void *owner);
/* Like remote_ask(), for steps that upload the entry `id`. The local store must have that entry, or
 * be about to. */
void remote_send(struct remote *remote, const struct sharing *sharing, unsigned steps,
                 const struct entry_id *id, uint64_t lease_id);
/* Uploads the entry `id` when there is time, unless the remote cache has the entry already. */
void remote_offer(struct remote *remote, const struct sharing *sharing, const struct entry_id *id);
/* Parks `waiter` until the entry of `key` is in the remote cache of `sharing`, for a bounded time;
 * see upload_waits.h. Returns false if there is nothing to wait for. */
bool remote_await_upload(const struct sharing *sharing, const struct digest *key,
                         struct waiter *waiter);

/* Removes the condemned results of `key`, and calls back as remote_ask() does. If
 * the store is out of reach, the removal is tried again once the store answers. */
void remote_withdraw(struct remote *remote, const struct digest *key, remote_callback *done,
                     void *owner);
/* Withdraws `key` from each remote cache that a request has allowed this daemon to write. */
void remotes_withdraw(const struct digest *key);
/* Call for a request whose key has a condemned result. The job that condemned the result may have
 * had no right to remove it from this request's remote cache. If this request may write there, the
 * key is withdrawn now, once for each key. */
void remote_withdraw_overdue(const struct sharing *sharing, const struct digest *key);

#endif
