#include "server/jobs/job_queue.h"

#include <assert.h>
#include <stdlib.h>

#include "server/base/alloc.h"

/* The queued waiters and the flights of one key. A group is freed when it has neither. */
struct key_group {
    struct table_entry entry;
    struct digest key;
    struct queue_waiters queued;
    LIST_HEAD(, flight) flights; /* no two in the same place; see request_same_place() */
};

/* One client's queued waiters. A line is freed when its last waiter leaves. */
struct client_line {
    struct table_entry entry;
    uint64_t client;
    struct queue_waiters waiters;
};

static struct span client_key(const uint64_t *client)
{
    return (struct span){(const char *)client, sizeof *client};
}

static struct key_group *find_or_add_group(struct job_queue *queue, const struct digest *key)
{
    struct key_group *group = table_find(&queue->groups, digest_span(key));
    if (!group) {
        group = NEW(struct key_group);
        group->key = *key;
        TAILQ_INIT(&group->queued);
        table_add(&queue->groups, group, digest_span(&group->key));
    }
    return group;
}

static void drop_group_if_empty(struct job_queue *queue, struct key_group *group)
{
    if (!TAILQ_EMPTY(&group->queued) || !LIST_EMPTY(&group->flights))
        return;
    table_remove(&queue->groups, group);
    free(group);
}

static void enqueue(struct job_queue *queue, struct key_group *group, struct queue_waiter *waiter)
{
    struct client_line *line = table_find(&queue->lines, client_key(&waiter->client));
    if (!line) {
        line = NEW(struct client_line);
        line->client = waiter->client;
        TAILQ_INIT(&line->waiters);
        table_add(&queue->lines, line, client_key(&line->client));
    }
    waiter->group = group;
    waiter->line = line;
    TAILQ_INSERT_TAIL(&group->queued, waiter, link);
    TAILQ_INSERT_TAIL(&line->waiters, waiter, line_link);
    queue->queued++;
}

static void dequeue(struct job_queue *queue, struct queue_waiter *waiter)
{
    struct client_line *line = waiter->line;
    assert(line && !waiter->flight && queue->queued > 0);
    TAILQ_REMOVE(&waiter->group->queued, waiter, link);
    TAILQ_REMOVE(&line->waiters, waiter, line_link);
    waiter->group = NULL;
    waiter->line = NULL;
    queue->queued--;
    if (TAILQ_EMPTY(&line->waiters)) {
        table_remove(&queue->lines, line);
        free(line);
    }
}

static void join(struct flight *flight, struct queue_waiter *waiter)
{
    waiter->flight = flight;
    TAILQ_INSERT_TAIL(&flight->waiters, waiter, link);
}

static bool same_place(const struct flight *flight, const struct queue_waiter *waiter)
{
    return request_same_place(&flight->keyed->request, &waiter->keyed->request);
}

static struct flight *best_flight(const struct key_group *group, const struct queue_waiter *waiter)
{
    for (struct flight *flight = LIST_FIRST(&group->flights); flight;
         flight = LIST_NEXT(flight, link))
        if (same_place(flight, waiter))
            return flight;
    if (waiter->needs_own_directory)
        return NULL;
    return LIST_FIRST(&group->flights);
}

void job_queue_add(struct job_queue *queue, struct queue_waiter *waiter)
{
    assert(!waiter->flight && !waiter->group);
    struct key_group *group = find_or_add_group(queue, &waiter->keyed->key);
    struct flight *flight = best_flight(group, waiter);
    if (flight)
        join(flight, waiter);
    else
        enqueue(queue, group, waiter);
}

void job_queue_remove(struct job_queue *queue, struct queue_waiter *waiter)
{
    struct key_group *group = waiter->group;
    if (waiter->flight) {
        TAILQ_REMOVE(&waiter->flight->waiters, waiter, link);
        waiter->flight = NULL;
    } else if (group) {
        dequeue(queue, waiter);
        drop_group_if_empty(queue, group);
    }
}

struct queue_waiter *job_queue_peek(const struct job_queue *queue,
                                    bool (*is_ready)(struct queue_waiter *waiter))
{
    struct queue_waiter *waiter;
    TABLE_FOREACH (struct client_line, line, &queue->lines)
        TAILQ_FOREACH (waiter, &line->waiters, line_link)
            if (is_ready(waiter))
                return waiter;
    return NULL;
}

void job_queue_start(struct job_queue *queue, struct flight *flight,
                     const struct keyed_request *keyed, struct queue_waiter *leader)
{
    flight->keyed = keyed;
    TAILQ_INIT(&flight->waiters);
    struct key_group *group = leader->group;
    struct client_line *line = leader->line;
    assert(group && digest_equal(&group->key, &flight->keyed->key) && same_place(flight, leader));
    table_remove(&queue->lines, line);
    table_add(&queue->lines, line, client_key(&line->client));

    flight->group = group;
    LIST_INSERT_HEAD(&group->flights, flight, link);
    for (struct queue_waiter *waiter = TAILQ_FIRST(&group->queued), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (!waiter->needs_own_directory || same_place(flight, waiter)) {
            dequeue(queue, waiter);
            join(flight, waiter);
        }
    }
}

void job_queue_close_flight(struct job_queue *queue, struct flight *flight)
{
    assert(flight->group);
    LIST_REMOVE(flight, link);
    drop_group_if_empty(queue, flight->group);
    flight->group = NULL;
}

struct queue_waiter *flight_next_waiter(const struct flight *flight,
                                        const struct queue_waiter *waiter)
{
    if (!waiter)
        return TAILQ_FIRST(&flight->waiters);
    assert(waiter->flight == flight);
    return TAILQ_NEXT(waiter, link);
}
