/* The step between a miss in the local cache and a compile: looking for the key in the request's
 * bundles, then in the request's remote cache, and then in its upstream cache. Entries that are
 * found are admitted into the cache, and the request then looks there again. Requests that look for
 * the same key in the same place at the same time share one fetch. */
#ifndef SERVER_SHARE_SHARED_LOOKUP_H
#define SERVER_SHARE_SHARED_LOOKUP_H

#include "protocol/request.h"
#include "server/base/digest.h"
#include "server/base/waitlist.h"

/* One request's progress through the places. Zero the struct to begin. */
struct shared_lookup {
    enum { PLACE_BUNDLES, PLACE_REMOTE, PLACE_UPSTREAM, PLACE_COUNT } next;
    struct fetch *fetches[PLACE_COUNT];
    char *trouble; /* from shared_lookup_note_trouble(); each fetch has its own warning */
};

/* Starts or joins the fetch from the next place, and parks `waiter` until the fetch has ended.
 * Returns false if there is nothing left to wait for. */
bool shared_lookup_next(struct shared_lookup *lookup, const struct sharing *sharing,
                        const struct digest *key, struct waiter *waiter);
/* Copies a warning about the request's remote cache, for shared_lookup_end(). */
void shared_lookup_note_trouble(struct shared_lookup *lookup, const char *trouble);
/* Frees what the lookup holds, so that the lookup can begin again. Returns the first warning about
 * this request's own fetches or lease, for the caller to free; or NULL. */
char *shared_lookup_end(struct shared_lookup *lookup);

#endif
