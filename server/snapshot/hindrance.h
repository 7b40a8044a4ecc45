/* Says what in a request's source or options has kept its compile from resuming after the source's
 * last #include, for `warmjit explain`. The first compile on a set of headers has no hindrance, and
 * nor has a compile that lacks a snapshot only for want of memory or of a self-test. */
#ifndef SERVER_SNAPSHOT_HINDRANCE_H
#define SERVER_SNAPSHOT_HINDRANCE_H

#include "server/snapshot/attempt.h"

/* Returns a description, which the caller frees; or NULL if nothing stood in the way. `attempt` has
 * compiled `request`, and has ended with the worker's "done" frame `done`. */
char *hindrance_describe(const struct request *request, const struct attempt *attempt,
                         wire_value done);

#endif
