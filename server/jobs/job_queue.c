#include "server/jobs/job_queue.h"

#include <stdlib.h>

#include "server/base/alloc.h"

TAILQ_HEAD(rider_list, rider);

/* Everyone who wants one key. */
struct group {
    struct table_entry entry;
    char *key;
    struct rider_list waiting;
    LIST_HEAD(, flight) flights;
};

struct flight {
    struct group *group;
    LIST_ENTRY(flight) link;
    char *place;
    struct rider_list riders;
};

struct line {
    struct table_entry entry;
    uint64_t client;
    struct rider_list riders;
};

static struct span client_key(const uint64_t *client)
{
    return (struct span){(const char *)client, sizeof *client};
}

static struct group *find_or_add_group(struct flights *flights, struct span key)
{
    struct group *group = table_find(&flights->groups, key);
    if (!group) {
        group = NEW(struct group);
        group->key = xstring(key);
        TAILQ_INIT(&group->waiting);
        table_add(&flights->groups, group, (struct span){group->key, key.size});
    }
    return group;
}

static void drop_group_if_empty(struct flights *flights, struct group *group)
{
    if (!TAILQ_EMPTY(&group->waiting) || !LIST_EMPTY(&group->flights))
        return;
    table_remove(&flights->groups, group);
    free(group->key);
    free(group);
}

static void start_waiting(struct flights *flights, struct group *group, struct rider *rider)
{
    struct line *line = table_find(&flights->lines, client_key(&rider->client));
    if (!line) {
        line = NEW(struct line);
        line->client = rider->client;
        TAILQ_INIT(&line->riders);
        table_add(&flights->lines, line, client_key(&line->client));
    }
    rider->group = group;
    rider->line = line;
    TAILQ_INSERT_TAIL(&group->waiting, rider, link);
    TAILQ_INSERT_TAIL(&line->riders, rider, line_link);
    flights->waiting++;
}

static void stop_waiting(struct flights *flights, struct rider *rider)
{
    struct line *line = rider->line;
    TAILQ_REMOVE(&rider->group->waiting, rider, link);
    TAILQ_REMOVE(&line->riders, rider, line_link);
    rider->group = NULL;
    rider->line = NULL;
    flights->waiting--;
    if (TAILQ_EMPTY(&line->riders)) {
        table_remove(&flights->lines, line);
        free(line);
    }
}

static void ride(struct flight *flight, struct rider *rider)
{
    rider->flight = flight;
    TAILQ_INSERT_TAIL(&flight->riders, rider, link);
}

static struct flight *best_flight(const struct group *group, const struct rider *rider)
{
    struct flight *flight;
    for (flight = LIST_FIRST(&group->flights); flight; flight = LIST_NEXT(flight, link))
        if (span_is(rider->place, flight->place))
            return flight;
    return rider->picky ? NULL : LIST_FIRST(&group->flights);
}

void flights_board(struct flights *flights, struct rider *rider)
{
    struct group *group = find_or_add_group(flights, rider->key);
    struct flight *flight = best_flight(group, rider);
    if (flight)
        ride(flight, rider);
    else
        start_waiting(flights, group, rider);
}

void flights_leave(struct flights *flights, struct rider *rider)
{
    struct group *group = rider->group;
    if (rider->flight) {
        TAILQ_REMOVE(&rider->flight->riders, rider, link);
        rider->flight = NULL;
    } else if (group) {
        stop_waiting(flights, rider);
        drop_group_if_empty(flights, group);
    }
}

struct rider *flights_peek(const struct flights *flights, bool (*ready)(struct rider *rider))
{
    struct rider *rider;
    TABLE_FOREACH (struct line, line, &flights->lines)
        TAILQ_FOREACH (rider, &line->riders, line_link)
            if (ready(rider))
                return rider;
    return NULL;
}

struct flight *flights_launch(struct flights *flights, struct rider *leader)
{
    struct line *line = leader->line;
    table_remove(&flights->lines, line);
    table_add(&flights->lines, line, client_key(&line->client));

    struct flight *flight = NEW(struct flight);
    flight->group = leader->group;
    flight->place = xstring(leader->place);
    TAILQ_INIT(&flight->riders);
    LIST_INSERT_HEAD(&flight->group->flights, flight, link);
    for (struct rider *rider = TAILQ_FIRST(&flight->group->waiting), *next; rider; rider = next) {
        next = TAILQ_NEXT(rider, link);
        if (!rider->picky || span_is(rider->place, flight->place)) {
            stop_waiting(flights, rider);
            ride(flight, rider);
        }
    }
    return flight;
}

bool flight_has_riders(const struct flight *flight)
{
    return !TAILQ_EMPTY(&flight->riders);
}

void flights_land(struct flights *flights, struct flight *flight,
                  void (*landed)(struct rider *rider, void *context), void *context)
{
    LIST_REMOVE(flight, link);
    drop_group_if_empty(flights, flight->group);
    for (struct rider *rider; (rider = TAILQ_FIRST(&flight->riders));) {
        TAILQ_REMOVE(&flight->riders, rider, link);
        rider->flight = NULL;
        landed(rider, context);
    }
    free(flight->place);
    free(flight);
}
