/* Turns misses into jobs: as many at once as there are slots, each key once, clients in turn, with
 * precompiled headers built and handed out along the way. Results go to the cache and to all who
 * wait. */
#ifndef SERVER_JOBS_SCHEDULER_H
#define SERVER_JOBS_SCHEDULER_H

#include "server/cache/insert.h"
#include "server/jobs/job_queue.h"
#include "server/jobs/toolchain.h"
#include "server/warm/pch_policy.h"

/* How a flight ended, for one of its riders. Nothing in it outlives the callback. */
struct landing {
    struct cached_result *answer; /* or else */
    const struct error
        *error;      /* or neither: the toolchain changed, or another node had the lease */
    bool led;        /* the compile was started for this rider */
    struct span cwd; /* where it ran */
    moment began;
    int64_t took;
    unsigned lease_waits; /* above 0 in that last case */
};

struct order {
    /* Set by the caller, along with the rider's `client` and `picky`. */
    struct keyed_request keyed;
    struct toolchain *toolchain; /* must have a parent */
    struct buffer why;           /* as index_find() left it */
    void (*landed)(struct order *order, const struct landing *landing);

    struct rider rider;
    struct pch_wish *wish;
    moment led; /* when a compile last began for this order */
    unsigned lease_waits;
};

void scheduler_open(unsigned slots);
/* From now on, no PCH is built unless a request waits for it. */
void scheduler_drain(void);

/* `landed` is called once, never before this returns, unless the order is cancelled. */
void scheduler_submit(struct order *order);
/* Also frees what the scheduler has put in an order, so call it at the end of every one's life. */
void scheduler_cancel(struct order *order);

/* Ends a compile that no one has waited for in `grace` nanoseconds, if it holds up a request or the
 * exit. */
void scheduler_expire(int64_t grace);

/* Jobs, not counting PCH builds that no one waits for. */
size_t scheduler_running(void);
size_t scheduler_waiting(void);

#endif
