/* The one way into the cache.
 *
 * Every new entry passes through cache_admit(), whether a worker compiled the entry, a caller
 * uploaded it, or it came from a bundle or the remote cache. That function drops condemned results
 * (condemned.h), puts the other entries in the index, and writes them to the store together with
 * their origin (origin.h).
 *
 * cache_admit() also checks each signature (signature.h), and records who has signed. If the client
 * has trusted keys, an entry that none of those keys has signed is dropped, so that the entry
 * cannot reach the user's other jobs either. A hit only compares the record with its own request's
 * keys.
 *
 * Admission has a second step, which needs a request: deciding whether a known fault of an earlier
 * release may have spoiled the entry. So an entry waits in the index as VARIANT_UNJUDGED until a
 * request first matches its manifest. admission_judge() then makes the entry an ordinary variant,
 * or retires it. Entries that are read back from the store take that step too.
 *
 * These calls are for the loop's thread. */
#ifndef SERVER_CACHE_ADMISSION_H
#define SERVER_CACHE_ADMISSION_H

#include "server/base/task.h"
#include "server/cache/index_memory.h"

/* An entry that is offered to the cache. */
struct candidate {
    const struct entry *entry; /* must last until the admission is done */
    /* The entry's manifest and result, if the caller has decoded them already; or both NULL. They
     * need last only until cache_admit() returns. */
    struct checked_manifest *checked;
    struct cached_result *cached;
    struct provenance provenance; /* private */
    bool memory_only;             /* the entry is not to reach the store */
};

/* A batch of entries on its way into the cache. Zero the struct before filling it in. */
struct admission {
    struct task task;
    enum entry_origin origin;
    struct span trusted_keys; /* need last only until cache_admit() returns */
    ARRAY(struct candidate) candidates;
    /* Called once the store has been written, and never before cache_admit() returns. By then the
     * admission holds no memory, and `done` may free the struct. */
    void (*done)(struct admission *admission);

    /* The outcome, for `done`. */
    const char *unsaved; /* why the last entry will not outlast the daemon; or NULL */
    uint64_t untrusted;  /* entries that were dropped for `trusted_keys` */
    uint64_t evicted;    /* entries that were removed to make room */
    struct {
        uint64_t added;
        uint64_t present;    /* the store had these entries already */
        uint64_t not_kept;   /* too large for the cache */
        const char *trouble; /* the failure of the database that ended the import; or NULL */
    } import;

    /* Private. */
    struct buffer encoded;  /* the storage behind admission_add_encoded() */
    size_t next;            /* the first candidate that has not been written */
    struct buffer removed;  /* struct entry_id, as store_put() appends them */
    struct buffer replaced; /* likewise, for entries that an import has replaced */
};

/* Adds a candidate for each opened entry in `entries` (see encoded_entries_in()). Takes the
 * buffer's contents and leaves the buffer empty. Call at most once for an admission. To spare
 * the loop, call signature_check() beforehand, on the thread that reads the entries. */
void admission_add_encoded(struct admission *admission, struct buffer *entries);

/* Admits the candidates, and returns how many were not dropped as condemned or untrusted.
 *
 * Requests can hit the entries as soon as this returns, and any later database task finds them in
 * the store. An import differs, because no request is waiting and a bundle may be huge: its entries
 * go to the store alone, a batch at a time, and do not replace entries that are there, except to
 * give a signature to an entry that came from elsewhere. */
size_t cache_admit(struct admission *admission);

/* Admits entries that a request has found in a bundle or the remote cache, for a caller that need
 * not know when they are written. Takes `entries` as admission_add_encoded() does, and returns what
 * cache_admit() does. */
size_t cache_admit_fetched(enum entry_origin origin, struct span trusted_keys,
                           struct buffer *entries);

/* Judges a variant that is VARIANT_UNJUDGED, and whose manifest holds for `requester`. If files
 * must be read first, the variant stays unjudged and `waiter`, which may be NULL, is parked until
 * they have been. */
void admission_judge(struct variant *variant, const struct requester *requester,
                     struct waiter *waiter);

#endif
