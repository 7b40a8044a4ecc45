/* Answers a whole request without a daemon, in workers of the caller's own (local_worker.h). A link
 * with units takes one worker for each step, in turn. */
#ifndef CLIENT_LIB_FALLBACK_H
#define CLIENT_LIB_FALLBACK_H

#include <warmjit/warmjit.h>

#include "common/span.h"

struct fallback;

/* Works on the frame `request` until it has a result or `deadline` passes. The first call has NULL
 * in `*handle`, and the frame must stay in place until fallback_free(). Returns NULL at the
 * deadline, and otherwise a result that carries `warning`, for the caller to free. */
wj_result *fallback_advance(struct fallback **handle, struct span request, const char *warning,
                            int64_t deadline);
/* Ends any worker that is still running. Accepts NULL. */
void fallback_free(struct fallback *fallback);

#endif
