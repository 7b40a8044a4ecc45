/* One visit to a shared store, of any kind, about one key. It blocks. The store holds each entry as
 *
 *     zstd of [manifest, contents, seal of the contents]
 *
 * and server/cache/entry.h describes the three. */
#ifndef SERVER_SHARE_EXCHANGE_H
#define SERVER_SHARE_EXCHANGE_H

#include "server/share/shared_store.h"

/* They are taken in this order. */
enum exchange_step {
    EXCHANGE_LEASE = 1 << 0,   /* take the lease if it is free */
    EXCHANGE_PEEK = 1 << 1,    /* only see whether it is */
    EXCHANGE_FETCH = 1 << 2,   /* get the entries that are not known here */
    EXCHANGE_RENEW = 1 << 3,   /* keep the lease */
    EXCHANGE_OFFER = 1 << 4,   /* store the entry, unless it is there */
    EXCHANGE_PUBLISH = 1 << 5, /* store it, over whatever is there */
    EXCHANGE_RELEASE = 1 << 6,
    EXCHANGE_WITHDRAW = 1 << 7, /* remove the key's condemned and damaged entries */
    EXCHANGE_TIDY = 1 << 8,     /* with EXCHANGE_FETCH: do the same to each entry that it reads */
};

struct exchange {
    const struct store_kind *kind;
    struct shared_store *store;
    unsigned steps;
    struct lease_terms terms;      /* which give the key */
    struct buffer known;           /* digests of manifests */
    struct encoded_entry outgoing; /* to store */

    bool leased;           /* to this holder */
    bool leased_elsewhere; /* to another */
    bool stored;
    unsigned damaged;         /* entries that were read and failed their checksums */
    unsigned damaged_removed; /* how many of those have been removed */
    struct buffer fetched;    /* an array of encoded entries, opened */
};

/* Fails as the store does. What has been fetched is good either way. */
bool exchange_run(struct exchange *exchange, struct error *error);

#endif
