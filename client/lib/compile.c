/* wj_compile(), which runs a request as a batch with a single job. */
#include "client/lib/batch.h"
#include "client/lib/batch_pool.h"
#include "client/lib/result.h"

wj_result *wj_compile(const wj_request *request, int timeout_ms)
{
    int64_t deadline = batch_deadline(timeout_ms);
    wj_batch *batch = batch_pool_take();
    wj_result *result =
        batch_wait(batch_add(batch, (struct request_origin){.own = request}), deadline);
    if (result) {
        batch_pool_return(batch);
        return result;
    }
    wj_batch_free(batch); /* hanging up tells the daemon that the result is not wanted */
    return result_of_failure(WJ_ERROR_TIMEOUT, "timed out", NULL);
}

const char *wj_version(void)
{
    return WARMJIT_VERSION;
}
