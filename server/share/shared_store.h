/* A shared store: a place where nodes leave entries for each other, and take leases on keys.
 *
 * Each kind has a row in common/remote_address.h, and a `struct store_kind` in a file of this
 * folder. It keeps opaque bytes under an entry's id; exchange.c packs and checks them.
 *
 * Every call blocks, on the store's own thread, and should fail rather than take much more than the
 * time-out. The error is ERROR_UNREACHABLE if the store is down or slow, which makes the daemon
 * leave it alone for a while, and ERROR_SERVICE if it refuses. No call need be atomic with any
 * other: a race costs a second compile at worst. */
#ifndef SERVER_SHARE_SHARED_STORE_H
#define SERVER_SHARE_SHARED_STORE_H

#include "common/remote_address.h"
#include "server/cache/entry.h"

/* It starts the struct that its kind makes. */
struct shared_store {
    char *name; /* for messages, so with no password */
};

struct lease_terms {
    struct digest key;
    char holder[96]; /* unlike any other lease's, on any node */
    int64_t life;    /* it lapses if it has not been renewed for this many nanoseconds */
};

struct removed_entries {
    uint64_t count;
    uint64_t bytes;
};

struct store_kind {
    /* These two run on the loop, and must not block. `url` has been checked. */
    struct shared_store *(*open)(struct span url, int64_t timeout);
    void (*close)(struct shared_store *store);

    /* Appends the digest of the manifest of each entry under `key`, in any order. */
    bool (*list)(struct shared_store *store, const struct digest *key, struct buffer *manifests,
                 struct error *error);
    bool (*has)(struct shared_store *store, const struct entry_id *id, bool *present,
                struct error *error);
    bool (*get)(struct shared_store *store, const struct entry_id *id, bool *present,
                struct buffer *bytes, struct error *error);
    /* Replaces what is there. */
    bool (*put)(struct shared_store *store, const struct entry_id *id, struct span bytes,
                struct error *error);
    /* Succeeds if it is not there. */
    bool (*remove)(struct shared_store *store, const struct entry_id *id, struct error *error);
    /* Removes every entry, and adds to `removed`. It takes as long as it needs. NULL for a
     * directory, which `warmjit clear --remote` empties by itself. */
    bool (*clear)(struct shared_store *store, struct removed_entries *removed, struct error *error);

    /* Takes the lease, if no one has it. */
    bool (*lease)(struct shared_store *store, const struct lease_terms *terms, bool *taken,
                  struct error *error);
    bool (*is_leased)(struct shared_store *store, const struct digest *key, bool *leased,
                      struct error *error);
    /* These two do nothing to a lease that has passed to another holder. */
    bool (*renew)(struct shared_store *store, const struct lease_terms *terms, struct error *error);
    bool (*release)(struct shared_store *store, const struct lease_terms *terms,
                    struct error *error);
};

#define X(name) extern const struct store_kind name##_store;
SHARED_STORES(X)
#undef X

#endif
