/* After a miss, and before a compile: looks for the key in the request's bundles, and then in its
 * remote cache. What is found goes into the cache, which judges it like any other entry. Requests
 * that look for one key in one place at once share the fetch. */
#ifndef SERVER_SHARE_SHARED_LOOKUP_H
#define SERVER_SHARE_SHARED_LOOKUP_H

#include "protocol/request.h"
#include "server/base/digest.h"
#include "server/base/waitlist.h"

/* One request's progress. A zeroed one has not begun. */
struct shared_lookup {
    enum { PLACE_BUNDLES, PLACE_REMOTE, PLACE_COUNT } next;
    struct fetch *fetches[PLACE_COUNT];
    bool wants_remote;
    struct remote *remote;
    uint64_t troubles; /* that it had had before */
};

/* Parks `waiter` on the next place. Returns false if there is none left. */
bool shared_lookup_next(struct shared_lookup *lookup, const struct sharing *sharing,
                        const struct digest *key, struct waiter *waiter);
/* Frees the lookup. Returns why a place was passed over, or has failed since, for the caller to
 * free; or NULL. */
char *shared_lookup_end(struct shared_lookup *lookup);

#endif
