/* wj_compile(): a batch of one. Idle batches are kept for their connections, in slots that are
 * taken and filled by atomic exchange, so there is no lock for a fork() to catch. */
#include <stdatomic.h>

#include "client/lib/batch.h"
#include "client/lib/result.h"
#include "common/handoff.h"

static _Atomic(wj_batch *) idle[8];

static wj_batch *exchange(size_t slot, wj_batch *batch)
{
    handoff_before_store(&idle[slot]);
    batch = atomic_exchange(&idle[slot], batch);
    handoff_after_load(&idle[slot]);
    return batch;
}

static wj_batch *borrow(void)
{
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        wj_batch *batch = exchange(i, NULL);
        if (batch)
            return batch;
    }
    return wj_batch_new();
}

static void give_back(wj_batch *batch)
{
    for (size_t i = 0; i < COUNT_OF(idle) && batch; i++)
        batch = exchange(i, batch);
    wj_batch_free(batch);
}

__attribute__((destructor)) static void free_idle(void)
{
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        wj_batch_free(exchange(i, NULL));
}

wj_result *wj_compile(const wj_request *request, int timeout_ms)
{
    int64_t deadline = batch_deadline(timeout_ms);
    wj_batch *batch = borrow();
    wj_result *result =
        batch_wait(batch_add(batch, (struct request_origin){.own = request}), deadline);
    if (result) {
        give_back(batch);
        return result;
    }
    wj_batch_free(batch); /* hanging up is how the daemon learns that no one is waiting */
    return result_of_failure(WJ_ERROR_TIMEOUT, "timed out", NULL);
}

const char *wj_version(void)
{
    return WARMJIT_VERSION;
}
