/* Where a miss waits: single flight and the fair queue, as data structures with no I/O.
 *
 * A waiter wants the result for a key, and is in one of three states:
 *
 *     outside -> queued, in its client's line -> joined to a flight -> outside
 *
 * A flight is a compile that has been started, with the waiters that want its result. The clients'
 * lines take turns. When a flight starts, every waiter that is queued for its key joins the flight,
 * and so does any waiter that comes later.
 *
 * Equal keys can still mean different code, since relative includes depend on the working
 * directory. A waiter that has once waited in vain for that reason joins only a flight in its own
 * directory. So N directories cost two rounds of compiles, not N rounds. */
#ifndef SERVER_JOBS_JOB_QUEUE_H
#define SERVER_JOBS_JOB_QUEUE_H

#include <sys/queue.h>

#include "server/base/table.h"
#include "server/cache/key.h"

/* A member of its owner, which starts it zeroed. */
struct queue_waiter {
    /* Set by the owner, and left unchanged while the waiter is queued or joined. */
    const struct keyed_request *keyed;
    uint64_t client;
    bool needs_own_directory;

    /* The queue's. The owner may read `flight`. */
    struct flight *flight;          /* while joined */
    struct key_group *group;        /* while queued */
    struct client_line *line;       /* while queued */
    TAILQ_ENTRY(queue_waiter) link; /* in the flight or the group */
    TAILQ_ENTRY(queue_waiter) line_link;
};

TAILQ_HEAD(queue_waiters, queue_waiter);

/* A member of its owner. The fields are the queue's. */
struct flight {
    const struct keyed_request *keyed;
    struct key_group *group;
    LIST_ENTRY(flight) link;
    struct queue_waiters waiters;
};

/* A zeroed queue is empty. */
struct job_queue {
    struct table groups; /* by key */
    struct table lines;  /* by client, in the order of their turns */
    size_t queued;       /* waiters that have not joined a flight */
};

/* Joins a waiter that is outside to a flight of its key, or else queues the waiter. */
void job_queue_add(struct job_queue *queue, struct queue_waiter *waiter);
/* Takes a waiter out, in any state. A flight goes on when its waiters have left. */
void job_queue_remove(struct job_queue *queue, struct queue_waiter *waiter);

/* Returns the first queued waiter that `is_ready`, trying the lines in turn; or NULL. */
struct queue_waiter *job_queue_peek(const struct job_queue *queue,
                                    bool (*is_ready)(struct queue_waiter *waiter));
/* Starts `flight` for the queued waiter `leader`, and sends the leader's line to the back. `keyed`
 * is a copy of the leader's request that lasts as long as the flight. */
void job_queue_start(struct job_queue *queue, struct flight *flight,
                     const struct keyed_request *keyed, struct queue_waiter *leader);
/* Closes a flight to new waiters. The flight keeps the waiters that it has, for the owner to take
 * out with job_queue_remove(). */
void job_queue_close_flight(struct job_queue *queue, struct flight *flight);

/* Returns the flight's waiter that follows `waiter`; the first for NULL; NULL after the last. */
struct queue_waiter *flight_next_waiter(const struct flight *flight,
                                        const struct queue_waiter *waiter);

#endif
