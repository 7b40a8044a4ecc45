#include "server/jobs/job_queue.h"

#include <assert.h>
#include <stdlib.h>

/* Waits for other daemons, after which a request compiles for itself. One holder may have died, but
 * where none can help, for an error or for other headers, they must not all take turns. */
enum { LEASE_WAIT_LIMIT = 3 };

/* Everyone who wants one key. It lasts while it has a waiter or a job. */
struct key_group {
    struct table_entry entry;
    struct digest key;
    struct job_waiters queued;
    LIST_HEAD(, job) jobs; /* one for each place at most; see request_same_place() */
};

/* One client's queued waiters. It is never empty. */
struct client_line {
    struct table_entry entry;
    uint64_t client;
    struct job_waiters waiters;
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
    if (!TAILQ_EMPTY(&group->queued) || !LIST_EMPTY(&group->jobs))
        return;
    table_remove(&queue->groups, group);
    free(group);
}

static void enqueue(struct job_queue *queue, struct key_group *group, struct job_waiter *waiter)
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

static void dequeue(struct job_queue *queue, struct job_waiter *waiter)
{
    struct client_line *line = waiter->line;
    assert(line && !waiter->job && queue->queued > 0);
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

static void join(struct job *job, struct job_waiter *waiter)
{
    waiter->job = job;
    TAILQ_INSERT_TAIL(&job->waiters, waiter, link);
}

static bool same_place(const struct job *job, const struct job_waiter *waiter)
{
    return request_same_place(&job->keyed.request, &waiter->keyed->request);
}

static struct job *best_job(const struct key_group *group, const struct job_waiter *waiter)
{
    for (struct job *job = LIST_FIRST(&group->jobs); job; job = LIST_NEXT(job, group_link))
        if (same_place(job, waiter))
            return job;
    return waiter->needs_own_directory ? NULL : LIST_FIRST(&group->jobs);
}

void job_queue_add(struct job_queue *queue, struct job_waiter *waiter)
{
    assert(!waiter->job && !waiter->group);
    struct key_group *group = find_or_add_group(queue, &waiter->keyed->key);
    struct job *job = best_job(group, waiter);
    waiter->leads = false;
    if (job)
        join(job, waiter);
    else
        enqueue(queue, group, waiter);
}

void job_queue_remove(struct job_queue *queue, struct job_waiter *waiter)
{
    struct key_group *group = waiter->group;
    if (waiter->job) {
        TAILQ_REMOVE(&waiter->job->waiters, waiter, link);
        waiter->job = NULL;
    } else if (group) {
        dequeue(queue, waiter);
        drop_group_if_empty(queue, group);
    }
}

struct job_waiter *job_queue_peek(const struct job_queue *queue,
                                  bool (*ready)(struct job_waiter *waiter))
{
    struct job_waiter *waiter;
    TABLE_FOREACH (struct client_line, line, &queue->lines)
        TAILQ_FOREACH (waiter, &line->waiters, line_link)
            if (ready(waiter))
                return waiter;
    return NULL;
}

void job_queue_start(struct job_queue *queue, struct job *job, struct job_waiter *leader)
{
    struct key_group *group = leader->group;
    struct client_line *line = leader->line;
    assert(group && digest_equal(&group->key, &job->keyed.key) && same_place(job, leader));
    table_remove(&queue->lines, line);
    table_add(&queue->lines, line, client_key(&line->client));

    leader->leads = true;
    job->group = group;
    LIST_INSERT_HEAD(&group->jobs, job, group_link);
    for (struct job_waiter *waiter = TAILQ_FIRST(&group->queued), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (!waiter->needs_own_directory || same_place(job, waiter)) {
            dequeue(queue, waiter);
            join(job, waiter);
        }
    }
}

bool job_waiter_takes_lease(const struct job_waiter *waiter)
{
    return waiter->lease_waits < LEASE_WAIT_LIMIT &&
           !(waiter->keyed->request.traits & TRAIT_BYPASS);
}

void job_queue_end(struct job_queue *queue, struct job *job)
{
    assert(job->group);
    LIST_REMOVE(job, group_link);
    drop_group_if_empty(queue, job->group);
    job->group = NULL;
    for (struct job_waiter *waiter; (waiter = TAILQ_FIRST(&job->waiters));) {
        TAILQ_REMOVE(&job->waiters, waiter, link);
        waiter->job = NULL;
        waiter->lease_waits += job->holder_too_slow ? LEASE_WAIT_LIMIT : job->leased_elsewhere;
        waiter->job_ended(waiter, job);
    }
}
