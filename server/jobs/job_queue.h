/* Where a miss waits: single flight and the fair queue, with no I/O.
 *
 * A waiter wants the result for a key, and is in one of three states:
 *
 *     outside -> queued, in its client's line -> joined to a job -> outside
 *
 * Lines take turns. When a job starts, all who are queued for its key join it, and so does anyone
 * who comes later.
 *
 * Equal keys can still mean different code, since relative includes depend on the working
 * directory. A waiter that has once waited in vain for that reason joins only a job in its own
 * directory; so N directories cost two rounds of compiles, not N. */
#ifndef SERVER_JOBS_JOB_QUEUE_H
#define SERVER_JOBS_JOB_QUEUE_H

#include "server/base/table.h"
#include "server/jobs/job.h"

struct job_waiter {
    /* Set by its owner. These must stay as they are while it is queued or joined. */
    const struct keyed_request *keyed;
    struct toolchain *toolchain;
    uint64_t client;
    bool needs_own_directory;
    bool needs_plain_compile;
    struct buffer miss_reason; /* as index_find() left it */
    void (*job_ended)(struct job_waiter *waiter, const struct job *job);
    /* Where the compiler is the caller's: this one's is to run it. */
    void (*claimed)(struct job_waiter *waiter);

    /* job_queue.c's. */
    bool leads;              /* its last job was started for it */
    struct job *job;         /* if joined */
    struct key_group *group; /* these two, if queued */
    struct client_line *line;
    TAILQ_ENTRY(job_waiter) link; /* in the job or the group */
    TAILQ_ENTRY(job_waiter) line_link;

    unsigned lease_waits;

    /* scheduler.c's. */
    struct outline *outline;
    bool is_outlined;
    struct patience patience;
};

/* A zeroed one is empty. */
struct job_queue {
    struct table groups; /* by key */
    struct table lines;  /* by client, in the order of their turns */
    size_t queued;
};

void job_queue_add(struct job_queue *queue, struct job_waiter *waiter);
/* A job goes on when its waiters leave. Does nothing to a waiter that is outside. */
void job_queue_remove(struct job_queue *queue, struct job_waiter *waiter);

/* The first queued waiter that is `ready`, in the line whose turn it is; or NULL. */
struct job_waiter *job_queue_peek(const struct job_queue *queue,
                                  bool (*ready)(struct job_waiter *waiter));
/* Takes a new job for a queued waiter's request, and sends that waiter's line to the back. */
void job_queue_start(struct job_queue *queue, struct job *job, struct job_waiter *leader);
/* Whether a job for this one is to ask other daemons first. */
bool job_waiter_takes_lease(const struct job_waiter *waiter);
/* Forgets a job, and tells its waiters. Each is outside by then, and may be added again or make
 * others leave. */
void job_queue_end(struct job_queue *queue, struct job *job);

#endif
