/* Single flight and the fair queue: a state machine with no I/O.
 *
 * A rider wants the result for a key. It either waits in its client's line or rides a flight, which
 * is a compile under way. Lines take turns. When a rider is launched, all who wait for its key
 * leave their lines and ride along, and so does anyone who comes later.
 *
 * Equal keys can still mean different code, since relative includes depend on the working
 * directory, here called the place. A rider that has once ridden in vain for that reason becomes
 * picky, and rides only with its own place; so N directories cost two rounds of compiles, not N. */
#ifndef SERVER_JOBS_JOB_QUEUE_H
#define SERVER_JOBS_JOB_QUEUE_H

#include <sys/queue.h>

#include "server/base/table.h"

struct rider {
    /* Set by the caller. The spans must last while it is aboard. */
    struct span key;
    struct span place;
    uint64_t client;
    bool picky;

    struct flight *flight; /* riding */
    struct group *group;   /* or waiting */
    struct line *line;
    TAILQ_ENTRY(rider) link; /* in the flight or the group */
    TAILQ_ENTRY(rider) line_link;
};

struct flights {
    struct table groups; /* by key */
    struct table lines;  /* by client, in the order of their turns */
    size_t waiting;
};

void flights_board(struct flights *flights, struct rider *rider);
/* A flight goes on when its riders leave. Does nothing to a rider that is not aboard. */
void flights_leave(struct flights *flights, struct rider *rider);

/* The first rider that is `ready`, in the line whose turn it is; or NULL. */
struct rider *flights_peek(const struct flights *flights, bool (*ready)(struct rider *rider));
/* Starts a flight for a waiting rider, and sends its line to the back. */
struct flight *flights_launch(struct flights *flights, struct rider *leader);
bool flight_has_riders(const struct flight *flight);
/* Ends and frees a flight. Each rider is off it by the time that `landed` hears of it, and may
 * board again. `landed` may also make other riders leave. */
void flights_land(struct flights *flights, struct flight *flight,
                  void (*landed)(struct rider *rider, void *context), void *context);

#endif
