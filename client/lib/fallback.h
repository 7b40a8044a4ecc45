/* Doing a whole request without a daemon: one step, or for a link with units one for each and then
 * the link, each in a worker of the caller's own. */
#ifndef CLIENT_LIB_FALLBACK_H
#define CLIENT_LIB_FALLBACK_H

#include <warmjit/warmjit.h>

#include "common/span.h"

struct fallback;

/* Goes on with the frame `request`, which must stay in place, starting if `*handle` is NULL.
 * Returns NULL at the deadline, and otherwise a result that carries `warning`. */
wj_result *fallback_advance(struct fallback **handle, struct span request, const char *warning,
                            int64_t deadline);
void fallback_free(struct fallback *fallback);

#endif
