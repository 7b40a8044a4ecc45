/* A pool of idle batches, so that each wj_compile() can reuse an earlier connection to the daemon.
 * Both functions are safe on any thread, and in the child of a fork(). */
#ifndef CLIENT_LIB_BATCH_POOL_H
#define CLIENT_LIB_BATCH_POOL_H

#include <warmjit/warmjit.h>

/* Returns an idle batch, or else a new batch. Returns NULL if memory has run out. */
wj_batch *batch_pool_take(void);
/* Puts `batch`, which must have no jobs, in the pool. A full pool frees a batch. */
void batch_pool_return(wj_batch *batch);

#endif
