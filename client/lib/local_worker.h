/* Runs a compile, or a link without units, in a warmjit-worker that is a child of the calling
 * process. The library uses this when no daemon serves the request. There is no cache, and no limit
 * on time or memory. The compiler is never loaded into the calling process, so a compiler's crash
 * does not take the caller down. */
#ifndef CLIENT_LIB_LOCAL_WORKER_H
#define CLIENT_LIB_LOCAL_WORKER_H

#include <warmjit/warmjit.h>

#include "common/span.h"

struct local_worker;

/* Starts the request whose frame is `request` if `*handle` is NULL, and otherwise continues that
 * request. Returns the result, with `warning` attached. Returns NULL at the deadline, after which
 * the call may be repeated. Free `*handle` with local_free() either way. */
wj_result *local_advance(struct local_worker **handle, struct span request, const char *warning,
                         int64_t deadline);
/* Kills the worker and frees `local`, which may be NULL. In a forked child of the process that
 * started the worker, leaves the worker running. */
void local_free(struct local_worker *local);

#endif
