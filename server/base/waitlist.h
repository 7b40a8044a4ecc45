/* Waiting, and the order of events, on the loop's thread.
 *
 * A request that cannot go on parks on whatever it lacks. When woken it starts over from the top,
 * so waking too often is harmless and nothing needs to say why. */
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

/* Accepts a NULL waiter. `awaited` is what to blame if the wait is too long, in words that last; or
 * NULL if that has a time limit of its own. */
void waitlist_park(struct waitlist *list, struct waiter *waiter, const char *awaited);
void waiter_cancel(struct waiter *waiter);
/* Wakes those parked now, in order. They may park again, cancel others or free the list. */
void waitlist_wake(struct waitlist *list);

/* A logical clock: each call returns more than the last. "Never stale" comes down to comparing
 * these, since a look at a file serves a request only if it began after the request arrived. It is
 * safe on any thread. */
typedef uint64_t moment;
#define ALWAYS UINT64_MAX
moment moment_next(void);

#endif
