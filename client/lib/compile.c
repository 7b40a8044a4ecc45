/* wj_compile(), which runs a request as a batch with a single job. Idle batches are pooled, so that
 * later calls reuse the connection. Slots of the pool are emptied and filled by atomic exchange,
 * since a fork() could leave a lock held forever in the child. */
#include <stdatomic.h>

#include "client/lib/batch.h"
#include "client/lib/result.h"
#include "common/handoff.h"

static _Atomic(wj_batch *) idle[8];

static wj_batch *swap_slot(size_t slot, wj_batch *batch)
{
    handoff_before_store(&idle[slot]);
    batch = atomic_exchange(&idle[slot], batch);
    handoff_after_load(&idle[slot]);
    return batch;
}

static wj_batch *take_idle_batch(void)
{
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        wj_batch *batch = swap_slot(i, NULL);
        if (batch)
            return batch;
    }
    return wj_batch_new();
}

/* Puts `batch` in the pool. If the pool is full, frees the batch that is displaced last. */
static void return_idle_batch(wj_batch *batch)
{
    for (size_t i = 0; i < COUNT_OF(idle) && batch; i++)
        batch = swap_slot(i, batch);
    wj_batch_free(batch);
}

__attribute__((destructor)) static void free_idle(void)
{
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        wj_batch_free(swap_slot(i, NULL));
}

wj_result *wj_compile(const wj_request *request, int timeout_ms)
{
    int64_t deadline = batch_deadline(timeout_ms);
    wj_batch *batch = take_idle_batch();
    wj_result *result =
        batch_wait(batch_add(batch, (struct request_origin){.own = request}), deadline);
    if (result) {
        return_idle_batch(batch);
        return result;
    }
    wj_batch_free(batch); /* hanging up tells the daemon that the result is not wanted */
    return result_of_failure(WJ_ERROR_TIMEOUT, "timed out", NULL);
}

const char *wj_version(void)
{
    return WARMJIT_VERSION;
}
