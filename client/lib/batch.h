/* What compile.c needs of batches, beyond the public calls. */
#ifndef CLIENT_LIB_BATCH_H
#define CLIENT_LIB_BATCH_H

#include <stdint.h>
#include <warmjit/warmjit.h>

int64_t batch_deadline(int timeout_ms);
/* wj_submit() without the sending, which batch_wait() then does within its deadline. */
wj_job *batch_add(wj_batch *batch, const wj_request *request);
wj_result *batch_wait(wj_job *job, int64_t deadline);

#endif
