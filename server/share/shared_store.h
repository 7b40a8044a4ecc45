/* A shared store: a place where nodes leave entries for each other, and take leases on keys. Users
 * know the store as the remote cache.
 *
 * Each kind of store has a row in common/remote_address.h, and a `struct store_kind` in a file of
 * this folder. A store keeps opaque bytes under an entry's id; packed_entry.h makes and checks the
 * bytes.
 *
 * Every call blocks, on the store's own thread, and should fail rather than take much longer than
 * the timeout. The error is ERROR_UNREACHABLE if the store is down or slow, which makes the daemon
 * leave the store alone for a while, and ERROR_SERVICE if the store refuses. No call need be atomic
 * with any other: a race costs a second compile at worst. */
#ifndef SERVER_SHARE_SHARED_STORE_H
#define SERVER_SHARE_SHARED_STORE_H

#include "common/remote_address.h"
#include "server/cache/entry.h"

/* The first member of each kind's own struct. */
struct shared_store {
    char *name; /* for messages, so without the password */
};

struct lease_terms {
    struct digest key;
    char holder[96]; /* unique among all leases, on all nodes */
    int64_t life;    /* the lease expires unless renewed within this many nanoseconds */
};

enum { GET_LIMIT = 16 };

/* An entry that is to be read. The caller sets `id`, zeroes the rest, and frees `bytes`. */
struct wanted_entry {
    struct entry_id id;
    bool is_present;
    struct buffer bytes;
};

struct entry_total {
    uint64_t count;
    uint64_t bytes;
};

/* What may remain in a store. */
struct store_limits {
    uint64_t bytes;
    int64_t age; /* in nanoseconds, or NEVER */
};

struct store_shrinkage {
    struct entry_total removed;
    struct entry_total left;
};

struct store_kind {
    /* `open` and `close` run on the event loop, and must not block. `url` has been validated. */
    struct shared_store *(*open)(struct span url, int64_t timeout);
    void (*close)(struct shared_store *store);

    /* Appends to `manifests` the manifest digest of each entry under `key`, in any order. */
    bool (*list)(struct shared_store *store, const struct digest *key, struct buffer *manifests,
                 struct error *error);
    /* NULL for a store that can tell no faster than by `list`. */
    bool (*has)(struct shared_store *store, const struct entry_id *id, bool *present,
                struct error *error);
    /* Sets `*present`, and reads the entry into `bytes` if present. */
    bool (*get)(struct shared_store *store, const struct entry_id *id, bool *present,
                struct buffer *bytes, struct error *error);
    /* Reads up to GET_LIMIT entries at once. A store has either this or `get`. */
    bool (*get_several)(struct shared_store *store, struct wanted_entry *entries, size_t count,
                        struct error *error);
    /* Stores `bytes` under `id`, replacing any entry with that id. */
    bool (*put)(struct shared_store *store, const struct entry_id *id, struct span bytes,
                struct error *error);
    /* Removes the entry. Also succeeds if there is no such entry. */
    bool (*remove)(struct shared_store *store, const struct entry_id *id, struct error *error);
    /* Removes every entry, and adds to the totals in `removed`. The timeout does not limit the
     * whole call. NULL for a directory, which `warmjit clear --remote` empties without the
     * daemon. */
    bool (*clear)(struct shared_store *store, struct entry_total *removed, struct error *error);
    /* Likewise, but removes only enough of the oldest entries to meet `limits`. NULL also for a
     * server that keeps to a limit of its own. */
    bool (*shrink)(struct shared_store *store, const struct store_limits *limits,
                   struct store_shrinkage *totals, struct error *error);

    /* Takes the lease if the lease is free, and sets `*taken` accordingly. */
    bool (*lease)(struct shared_store *store, const struct lease_terms *terms, bool *taken,
                  struct error *error);
    bool (*is_leased)(struct shared_store *store, const struct digest *key, bool *leased,
                      struct error *error);
    /* `renew` and `release` do nothing to a lease that has passed to another holder. */
    bool (*renew)(struct shared_store *store, const struct lease_terms *terms, struct error *error);
    bool (*release)(struct shared_store *store, const struct lease_terms *terms,
                    struct error *error);
};

/* What the daemon does besides for a store that no user looks after, which is the home store. These
 * calls block too, and run on the store's thread. */
struct store_upkeep {

    /* Runs before every exchange, and fails if the store must not be used now. Sets `*is_local` if
     * no other node could ever see the store. */
    bool (*prepare)(struct shared_store *store, bool *is_local, struct error *error);
    /* Whether an entry of `size` bytes may be uploaded now. */
    bool (*has_room)(struct shared_store *store, size_t size);
    /* Runs after an exchange that the store has refused. */
    void (*after_refusal)(struct shared_store *store);
    /* Marks a fetched entry as recently used. */
    void (*note_use)(struct shared_store *store, const struct entry_id *id);
    /* Keeps the store within its limits, after `size` bytes have been stored under `key`. */
    bool (*make_room)(struct shared_store *store, const struct digest *key, size_t size,
                      struct error *error);
};

/* For a `file_store` that has been opened with a path in place of a URL. */
extern const struct store_upkeep home_store_upkeep;

#define X(name) extern const struct store_kind name##_store;
SHARED_STORES(X)
#undef X

#endif
