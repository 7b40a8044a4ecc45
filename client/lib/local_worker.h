/* A worker of the caller's own, for one compile or one link without units, with no cache and no
 * limits. The compiler stays out of the caller's process, so its crash is not the caller's. */
#ifndef CLIENT_LIB_LOCAL_WORKER_H
#define CLIENT_LIB_LOCAL_WORKER_H

#include <warmjit/warmjit.h>

#include "common/span.h"

struct local;

/* Goes on with the frame `request`, starting a worker if `*handle` is NULL. Returns NULL
 * at the deadline, and otherwise a result that carries `warning`. */
wj_result *local_advance(struct local **handle, struct span request, const char *warning,
                         int64_t deadline);
/* Ends the worker, unless this process is only a forked copy of the one that started it. */
void local_free(struct local *local);

#endif
