#include "client/lib/batch_job.h"

#include <stdlib.h>

#include "client/lib/fallback.h"
#include "client/lib/result.h"
#include "common/clock.h"

void batch_job_move(wj_job *job, struct job_list *list)
{
    if (job->list)
        TAILQ_REMOVE(job->list, job, link);
    job->list = list;
    TAILQ_INSERT_TAIL(list, job, link);
}

void batch_job_enqueue(wj_job *job)
{
    wj_batch *batch = job->batch;
    /* The daemon owed an idle batch nothing, so the daemon's silence counts from now. */
    if (TAILQ_EMPTY(&batch->unsent) && TAILQ_EMPTY(&batch->sent))
        batch->last_heard = batch->paused_at = clock_now();
    batch_job_move(job, &batch->unsent);
}

void batch_job_settle(wj_job *job, wj_result *result)
{
    job->result = result;
    job->compiles_locally = job->request.settings.verify && result_answer(result) &&
                            wj_result_cache(result) == WJ_CACHE_HIT;
    if (!job->compiles_locally && !job->request.scratch)
        buffer_free(&job->request.frame);
    batch_job_move(job, &job->batch->settled);
}

void batch_job_settle_locally(wj_job *job, const char *warning, wj_status status)
{
    if (job->request.no_fallback) {
        batch_job_settle(job, result_of_failure(status, "WARMJIT_DISABLE is on", warning));
        return;
    }
    job->compiles_locally = true;
    job->warning = NULL;
    if (warning)
        job->warning = strdup(warning);
    batch_job_move(job, &job->batch->settled);
}

void batch_job_free(wj_job *job)
{
    wj_result_free(job->result);
    fallback_free(job->fallback);
    buffer_free(&job->request.frame);
    free(job->warning);
    free(job);
}
