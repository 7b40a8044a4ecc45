/* An exchange: a batch of steps about a single key, run against a shared store of any kind.
 * remote.c queues exchanges, and runs each on the store's thread, because the steps block. */
#ifndef SERVER_SHARE_EXCHANGE_H
#define SERVER_SHARE_EXCHANGE_H

#include "server/cache/keyring.h"
#include "server/share/shared_store.h"

/* The steps of an exchange, as bits. The steps that are set run in this order. */
enum exchange_step {
    EXCHANGE_LEASE = 1 << 0,   /* take the lease if it is free */
    EXCHANGE_PEEK = 1 << 1,    /* only see whether the lease is free */
    EXCHANGE_FETCH = 1 << 2,   /* get the entries that are not in `known` */
    EXCHANGE_RENEW = 1 << 3,   /* extend the lease */
    EXCHANGE_OFFER = 1 << 4,   /* store `outgoing`, unless the store has as good a copy */
    EXCHANGE_PUBLISH = 1 << 5, /* store `outgoing`, replacing any entry with its id; but
                                  see spares_stored_entry() */
    EXCHANGE_RELEASE = 1 << 6,
    EXCHANGE_WITHDRAW = 1 << 7, /* remove the key's condemned and damaged entries */
    EXCHANGE_TIDY = 1 << 8, /* with EXCHANGE_FETCH: the store may be written, so remove each such
                               entry that is read */
};

struct exchange {
    const struct store_kind *kind;
    const struct store_upkeep *upkeep; /* NULL, except for the home store */
    struct shared_store *store;
    unsigned steps;
    struct lease_terms terms;      /* these also give the key of every step */
    struct keyring keys;           /* of the request that has asked for the exchange */
    struct buffer known;           /* digests of the manifests that need not be fetched */
    struct encoded_entry outgoing; /* the entry to offer or publish */

    /* The outcome. */
    bool leased;              /* this holder has taken the lease */
    bool leased_elsewhere;    /* another holder has the lease */
    size_t stored_size;       /* of the entry that has been stored, or 0 */
    bool store_is_local;      /* no step has run; see struct store_upkeep */
    unsigned damaged;         /* entries that were read and failed their checksums */
    unsigned damaged_removed; /* how many of the damaged entries have been removed */
    struct buffer fetched;    /* an array of struct encoded_entry, each opened */
};

/* Runs the steps of `exchange`, and fills in the outcome. Fails with the store's error. The entries
 * in `fetched` are valid even after a failure, and the caller frees them. */
bool exchange_run(struct exchange *exchange, struct error *error);

#endif
