/* Lookups for predictions, many at a time. A store's own queue (remote_queue.h) runs one exchange
 * at a time, and is left to real requests. Each lookup here goes to one of several further queues,
 * which have their own threads and connections. So a prefetch never holds up a real request, and a
 * store that refuses the further connections costs only the prefetches. */
#ifndef SERVER_SHARE_PREFETCH_H
#define SERVER_SHARE_PREFETCH_H

#include "server/share/remote_queue.h"

enum { PREFETCH_LIMIT = 16 };

/* The further queues of one store. Starts zeroed; a queue is opened when the others are busy. */
struct prefetcher {
    struct remote_queue *queues[PREFETCH_LIMIT];
    size_t count;
    size_t turn;
};

/* Returns the queue for the next lookup in the store at `url`, whose own queue is `main`. */
struct remote_queue *prefetcher_choose(struct prefetcher *prefetcher,
                                       const struct remote_queue *main, struct span url);
/* Hangs up the connections that are idle. A server takes only so many, from all nodes together. */
void prefetcher_rest(struct prefetcher *prefetcher, struct span url);
/* Whether a thread is still at work. */
bool prefetcher_is_busy(const struct prefetcher *prefetcher);
/* Closes the queues, as remote_queue_close() does. */
void prefetcher_close(struct prefetcher *prefetcher);

#endif
