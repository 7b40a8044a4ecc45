#include "server/base/waitlist.h"

#include <assert.h>

void waitlist_park(struct waitlist *list, struct waiter *waiter, const char *awaited)
{
    if (!waiter)
        return;
    assert(!waiter->list); /* a waiter is on at most a single list */
    waiter->list = list;
    waiter->awaited = awaited;
    TAILQ_INSERT_TAIL(list, waiter, link);
}

void waiter_cancel(struct waiter *waiter)
{
    if (waiter->list)
        TAILQ_REMOVE(waiter->list, waiter, link);
    waiter->list = NULL;
}

void waitlist_wake(struct waitlist *list)
{
    struct waitlist woken = TAILQ_HEAD_INITIALIZER(woken);
    struct waiter *waiter;
    TAILQ_CONCAT(&woken, list, link);
    TAILQ_FOREACH (waiter, &woken, link)
        waiter->list = &woken;
    while ((waiter = TAILQ_FIRST(&woken))) {
        TAILQ_REMOVE(&woken, waiter, link);
        waiter->list = NULL;
        waiter->wake(waiter);
    }
}

moment moment_next(void)
{
    static _Atomic moment now;
    return ++now;
}
