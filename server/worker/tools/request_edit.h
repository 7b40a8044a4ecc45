/* Helpers with which the source tools read and extend their copy of a request. */
#ifndef SERVER_WORKER_TOOLS_REQUEST_EDIT_H
#define SERVER_WORKER_TOOLS_REQUEST_EDIT_H

#include "protocol/request.h"

/* Appends `item` to `list`. The list gets a new array, because the old array may belong to the
 * caller's request. */
void spans_add(struct spans *list, struct span item);
bool spans_have(struct spans list, struct span item);

/* Adds an in-memory header to `request`, unless the request already has a header of that name, in
 * memory or on its include path. Returns whether the header was added. */
bool header_offer(struct request *request, struct span name, struct span text);

/* Returns the request's name, or the name that the compiler gives to a program without a name. */
struct span program_name(const struct request *request);

#endif
