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
    char *trouble; /* beside those of the fetches */
};

/* Parks `waiter` on the next place. Returns false if there is none left. */
bool shared_lookup_next(struct shared_lookup *lookup, const struct sharing *sharing,
                        const struct digest *key, struct waiter *waiter);
/* Copies a warning about the request's remote cache, for shared_lookup_end(). */
void shared_lookup_note_trouble(struct shared_lookup *lookup, const char *trouble);
/* Frees the lookup. Returns the first warning about this request's own fetches or lease, for the
 * caller to free; or NULL. */
char *shared_lookup_end(struct shared_lookup *lookup);

#endif
