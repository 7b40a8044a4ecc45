/* Lets `explain` tell that two requests differ only in their directories, as when a source tree has
 * moved. If a request has absolute paths and could be used with WARMJIT_BASE_DIRS, the entry's
 * summary gets two more fields:
 *
 *     shape   the key that the request would have with the directories cut out of the paths
 *     paths   the absolute paths */
#ifndef SERVER_CACHE_REQUEST_SHAPE_H
#define SERVER_CACHE_REQUEST_SHAPE_H

#include "server/cache/key.h"

/* Writes the two fields into `summary`, if the request qualifies. */
void request_shape_put(struct writer *summary, const struct keyed_request *keyed);
/* Compares two parsed summaries. If the requests differ only in directories, returns what to tell
 * the user, for the caller to free. Otherwise returns NULL. */
char *request_shape_compare(wire_value now, wire_value then);

#endif
