/* What compile.c and `warmjit warm` need of batches, beyond the public calls. */
#ifndef CLIENT_LIB_BATCH_H
#define CLIENT_LIB_BATCH_H

#include "client/lib/prepare.h"

int64_t batch_deadline(int timeout_ms);
/* wj_submit() without the sending, which batch_wait() then does within its deadline. */
wj_job *batch_add(wj_batch *batch, struct request_origin original);
wj_result *batch_wait(wj_job *job, int64_t deadline);

/* A batch whose jobs only fill the cache: they yield to other requests, bring no code back, and are
 * never compiled by the caller. The ids of their entries are appended to `entries`. */
wj_batch *batch_new_background(struct buffer *entries);
/* Waits for whichever job ends first, and returns it for batch_wait(); or NULL at the deadline. */
wj_job *batch_next(wj_batch *batch, int64_t deadline);

#endif
