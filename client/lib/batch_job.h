/* The state of a batch and of the batch's jobs. Only batch.c, batch_exchange.c and early_start.c
 * use this header.
 *
 * A wj_job is a single request in a batch, and is always on exactly one of the batch's three lists:
 *
 *     unsent -> sent -> settled
 *
 * A settled job needs nothing more from the daemon: the job has a result, or is to be compiled
 * locally. A job keeps the request's frame until then, so that the frame can be sent again to
 * another daemon, or given to a local worker. */
#ifndef BATCH_JOB_H
#define BATCH_JOB_H

#include <sys/queue.h>

#include "client/lib/connection.h"
#include "client/lib/prepare.h"

TAILQ_HEAD(job_list, wj_job);

struct wj_job {
    wj_batch *batch;
    struct job_list *list; /* the list that the job is on */
    TAILQ_ENTRY(wj_job) link;
    uint64_t id; /* in the request's frame, and in the daemon's reply */
    struct prepared_request request;
    wj_result *result;
    bool compiles_locally;     /* because there is no result, or to verify the result */
    char *warning;             /* why the daemon did not serve the job; may be NULL */
    struct fallback *fallback; /* the local compile, while in progress */
};

/* The last time that a batch gave up on the daemon. */
struct outage {
    int64_t until;         /* the daemon is not tried again before this time */
    uint64_t cache_choice; /* which cache's daemon failed; see connection_cache_choice() */
    struct error error;
    bool bundles_failed; /* the bundles-only daemon has failed too */
};

struct wj_batch {
    struct connection connection;
    struct job_list unsent;
    struct job_list sent;
    struct job_list settled;
    size_t bytes_sent; /* of the first unsent job's frame */
    uint64_t last_id;
    struct found_library found[COMPILER_COUNT];
    struct buffer *entries; /* only in a background batch; see batch_new_background() */

    /* WARMJIT_STRICT and WARMJIT_PATIENCE, as of the latest job. */
    bool strict;
    int64_t patience;

    int64_t last_heard;        /* when the daemon last showed signs of life, or the wait began */
    int64_t paused_at;         /* when the caller last stopped waiting */
    unsigned lost_connections; /* since the last reply */
    struct outage outage;
    char *general_warning; /* from the daemon, about no job; goes out with the next result */
};

/* Moves `job` to the end of `list`. */
void batch_job_move(wj_job *job, struct job_list *list);
/* Queues `job` to be sent to the daemon. */
void batch_job_enqueue(wj_job *job);
/* Settles `job` with `result`, which the job then owns. */
void batch_job_settle(wj_job *job, wj_result *result);
/* Settles `job` to be compiled locally. `warning` gives the reason, and is NULL if the reason is
 * WARMJIT_DISABLE. A job that may not be compiled locally fails with `status` instead. */
void batch_job_settle_locally(wj_job *job, const char *warning, wj_status status);
/* Frees `job`, without taking the job off any list. */
void batch_job_free(wj_job *job);

#endif
