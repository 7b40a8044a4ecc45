#include "client/lib/batch.h"

#include <stdlib.h>

#include "client/lib/batch_exchange.h"
#include "client/lib/fallback.h"
#include "client/lib/record.h"
#include "client/lib/result.h"
#include "client/lib/scratch_name.h"
#include "client/lib/verify.h"
#include "common/clock.h"

/* How long wj_submit() waits for a daemon that is not reading. wj_wait() sends the rest. */
#define SUBMIT_TIMEOUT SECOND

wj_batch *wj_batch_new(void)
{
    wj_batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return NULL;
    batch->connection = CONNECTION_CLOSED;
    TAILQ_INIT(&batch->unsent);
    TAILQ_INIT(&batch->sent);
    TAILQ_INIT(&batch->settled);
    return batch;
}

wj_batch *batch_new_background(struct buffer *entries)
{
    wj_batch *batch = wj_batch_new();
    if (batch)
        batch->entries = entries;
    return batch;
}

void wj_batch_free(wj_batch *batch)
{
    if (!batch)
        return;
    connection_close(&batch->connection);
    TAILQ_CONCAT(&batch->settled, &batch->sent, link);
    TAILQ_CONCAT(&batch->settled, &batch->unsent, link);
    for (wj_job *job = TAILQ_FIRST(&batch->settled), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        batch_job_free(job);
    }
    free(batch->general_warning);
    free(batch);
}

wj_job *batch_add(wj_batch *batch, struct request_origin origin)
{
    if (!batch || (!origin.own && !origin.recorded))
        return NULL;
    wj_job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->batch = batch;
    job->id = ++batch->last_id;
    struct prepared_request *request = &job->request;
    struct error error;
    bool background = batch->entries != NULL;
    wj_status status = prepare_request(origin, job->id, background, batch->found, request, &error);
    if (status != WJ_OK) {
        batch_job_settle(job, result_of_failure(status, error.text, NULL));
        return job;
    }
    batch->strict = request->settings.strict;
    batch->patience = request->settings.patience;
    if (request->settings.disabled)
        batch_job_settle_locally(job, NULL, WJ_ERROR_USAGE);
    else if (request->why_no_cwd)
        batch_job_settle_locally(job, request->why_no_cwd, WJ_ERROR_USAGE);
    else
        batch_job_enqueue(job);
    return job;
}

/* Starts or continues the job's local compile, and sets the job's result. If the job already has a
 * cached result, verifies that result against the local compile. Returns false at the deadline. */
static bool compile_locally(wj_job *job, int64_t deadline)
{
    wj_result *fresh =
        fallback_advance(&job->fallback, buffer_span(&job->request.frame), job->warning, deadline);
    if (!fresh)
        return false;
    fallback_free(job->fallback);
    job->fallback = NULL;
    if (job->result)
        fresh = verify_conclude(job->result, fresh);
    job->result = fresh;
    return true;
}

/* Takes the result out of `job`. Returns NULL if the request used a scratch name and must be
 * repeated under the real name, for which the job's frame has then been rewritten. */
static wj_result *take_result(wj_job *job)
{
    wj_result *result = job->result;
    job->result = NULL;
    if (!job->request.scratch)
        return result;
    job->request.scratch = false;
    return scratch_conclude(result, &job->request.frame);
}

wj_result *batch_wait(wj_job *job, int64_t deadline)
{
    if (!job)
        return result_of_no_memory();
    wj_result *result = NULL;
    while (!result) {
        batch_exchange(job->batch, UNTIL_JOB_SETTLED, job, deadline);
        if (job->list != &job->batch->settled)
            return NULL;
        bool served_by_daemon = job->result != NULL;
        if (job->compiles_locally && !compile_locally(job, deadline))
            return NULL;
        result = take_result(job);
        if (!result && served_by_daemon)
            batch_job_enqueue(job);
    }
    if (result_answer(result))
        record_verdict(&job->request.recorded, wj_result_status(result) != WJ_OK);
    request_log_end(&job->request.logged, result);
    TAILQ_REMOVE(job->list, job, link);
    batch_job_free(job);
    return result;
}

wj_job *batch_next(wj_batch *batch, int64_t deadline)
{
    batch_exchange(batch, UNTIL_ANY_SETTLED, NULL, deadline);
    return TAILQ_FIRST(&batch->settled);
}

int64_t batch_deadline(int timeout_ms)
{
    if (timeout_ms < 0)
        return NEVER;
    return clock_now() + timeout_ms * MILLISECOND;
}

wj_job *wj_submit(wj_batch *batch, const wj_request *request)
{
    wj_job *job = batch_add(batch, (struct request_origin){.own = request});
    if (job)
        batch_exchange(batch, UNTIL_ALL_SENT, NULL, clock_now() + SUBMIT_TIMEOUT);
    return job;
}

wj_result *wj_wait(wj_job *job, int timeout_ms)
{
    return batch_wait(job, batch_deadline(timeout_ms));
}
