/* Lets `explain` tell that two requests differ only in directories. It adds two fields to an
 * entry's summary, for a request that has absolute paths and could move:
 *
 *     shape   the key that it would have with no directories in those paths
 *     paths   the paths */
#ifndef SERVER_CACHE_REQUEST_SHAPE_H
#define SERVER_CACHE_REQUEST_SHAPE_H

#include "server/cache/key.h"

void request_shape_put(struct writer *summary, const struct keyed_request *keyed);
/* If that is all the difference, returns what to tell the user, for the caller to free; else NULL.
 */
char *request_shape_compare(wire_value now, wire_value then);

#endif
