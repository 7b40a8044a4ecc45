/* Waitlists, on which requests wait for something quick such as a disk read, and a logical clock.
 *
 * A request that cannot go on parks on the waitlist of whatever is missing. When woken, the request
 * starts over from its first step. So waking too often is harmless, and a wake-up needs no reason.
 * Waitlists are for the event loop's thread only. */
#ifndef SERVER_BASE_WAITLIST_H
#define SERVER_BASE_WAITLIST_H

#include <sys/queue.h>

#include "common/base.h"

struct waiter {
    void (*wake)(struct waiter *waiter);
    struct waitlist *list; /* NULL unless parked */
    const char *awaited;
    TAILQ_ENTRY(waiter) link;
};

TAILQ_HEAD(waitlist, waiter);

/* Adds `waiter` to the end of `list`. Accepts a NULL waiter. `awaited` names what to blame if the
 * wait takes too long, and must outlive the wait. Pass NULL if the awaited work has its own
 * timeout. */
void waitlist_park(struct waitlist *list, struct waiter *waiter, const char *awaited);
/* Takes `waiter` off its list, if parked, without waking the waiter. */
void waiter_cancel(struct waiter *waiter);
/* Wakes the waiters that are on `list` now, in order. A woken waiter may park again, cancel other
 * waiters, or free the list. */
void waitlist_wake(struct waitlist *list);

/* A moment is a tick of a logical clock: each moment_next() returns more than the last. The promise
 * of never serving a stale result rests on comparing moments, because a check of a file counts for
 * a request only if the check began after the request arrived. Safe on any thread. */
typedef uint64_t moment;
#define ALWAYS UINT64_MAX
moment moment_next(void);

#endif
