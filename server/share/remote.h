/* A remote cache: a shared store, as the loop sees it. Each has a thread, each exchange a deadline,
 * and a store that misses one is left alone for a while, so a bad one costs one bounded wait. */
#ifndef SERVER_SHARE_REMOTE_H
#define SERVER_SHARE_REMOTE_H

#include "protocol/request.h"
#include "server/share/exchange.h"

struct remote_settings {
    int64_t timeout;          /* of one command */
    int64_t lease_time;       /* how long a dead node holds up the others */
    int64_t lease_wait_limit; /* and how long a live one may */
};

struct remote_reply {
    const struct error *trouble; /* a warning for whoever asked, or NULL */
    bool news;                   /* entries have been fetched, and are in the cache */
    bool leased;
    bool leased_elsewhere;
    bool took_over; /* from a daemon of this node that has fallen silent */
};

typedef void remote_callback(void *owner, const struct remote_reply *reply);

struct remote;

void remotes_open(const struct remote_settings *chosen);
const struct remote_settings *remote_settings(void);
/* After the loop has ended. Fails if a thread is still stuck, which only _exit() will end. */
bool remotes_close(void);
/* Whether any has offers left; see remote_offer(). */
bool remotes_are_uploading(void);

/* `url` must have been checked. */
const struct store_kind *remote_kind(struct span url);
/* Returns the remote cache that `sharing` names, which lasts as long as the daemon; or NULL if it
 * names none, or if the daemon has used too many. Its URL must have been checked. */
struct remote *remote_for(const struct sharing *sharing);
/* The steps by which a request with these settings fetches entries. */
unsigned remote_fetch_steps(const struct sharing *sharing);

/* Takes `steps` (see enum exchange_step) for `key`. Calls `done`, if given, once and never before
 * it returns. With no `lease_id`, 0, it waits behind those that have one, and a long queue may give
 * it an empty reply. */
void remote_ask(struct remote *remote, unsigned steps, const struct digest *key, uint64_t lease_id,
                remote_callback *done, void *owner);
/* The same for steps that store, with an entry that the local store has or is about to have. */
void remote_send(struct remote *remote, unsigned steps, const struct entry_id *id,
                 uint64_t lease_id);
/* Stores such an entry when there is time, unless it is there. */
void remote_offer(struct remote *remote, const struct entry_id *id);

/* Removes the condemned results of `key`, and calls back as remote_ask() does. If
 * the store is out of reach, the removal is tried again once the store answers. */
void remote_withdraw(struct remote *remote, const struct digest *key, remote_callback *done,
                     void *owner);
/* Does so in each remote cache that a request has allowed this daemon to write. */
void remotes_withdraw(const struct digest *key);
/* For a request whose key has a condemned result, which a job that could not write may have left in
 * the request's remote cache. Withdraws from there if the request may write, once for each key. */
void remote_withdraw_overdue(const struct sharing *sharing, const struct digest *key);

#endif
