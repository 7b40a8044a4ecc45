/* A batch runs any number of requests over a single connection to the daemon. batch.c implements
 * the public calls, such as wj_submit() and wj_wait(): each request is prepared (prepare.h),
 * exchanged with the daemon (batch_exchange.h), and compiled locally if need be (fallback.h).
 *
 * This header has the further calls that wj_compile(), the shim and `warmjit warm` need. */
#ifndef BATCH_H
#define BATCH_H

#include "client/lib/prepare.h"

/* Converts a public timeout, where a negative value means forever, to a deadline. */
int64_t batch_deadline(int timeout_ms);
/* Like wj_submit(), but sends nothing: batch_wait() then does the sending, within that call's
 * deadline. Returns NULL if memory has run out. */
wj_job *batch_add(wj_batch *batch, struct request_origin origin);
/* Like wj_wait(), but with a deadline. */
wj_result *batch_wait(wj_job *job, int64_t deadline);

/* Creates a batch whose jobs only fill the cache. Such jobs yield to other requests, bring no code
 * back, and are never compiled locally. The ids of the jobs' cache entries are appended to
 * `entries`, which must outlive the batch. */
wj_batch *batch_new_background(struct buffer *entries);
/* Waits until the daemon has finished with any job, and returns that job, to be passed to
 * batch_wait(). Returns NULL at the deadline. */
wj_job *batch_next(wj_batch *batch, int64_t deadline);

#endif
