/* The inside of wj_request: what the caller has said, and how it becomes a frame. */
#ifndef CLIENT_LIB_BUILDER_H
#define CLIENT_LIB_BUILDER_H

#include <warmjit/warmjit.h>

#include "client/lib/locate.h"
#include "protocol/request.h"

/* Writes a whole "compile" frame, with this process's working directory and variables. `located`
 * has one entry for each compiler. Sets `homeless` if the working directory has no path, in which
 * case only a worker that inherits it can do the job. Returns the status to fail with. */
wj_status builder_encode(const wj_request *request, uint64_t id, struct located *located,
                         struct writer *writer, bool *homeless, struct error *error);

#endif
