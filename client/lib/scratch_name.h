/* Scratch names. CuPy names each program after a file in a new temporary directory. The name is
 * part of the cache key, so no request would ever hit. When that directory cannot affect the
 * result, the program is compiled as if in SCRATCH_DIRECTORY instead, and the real directory is put
 * back into the log afterwards. docs/reference/cache.md has the exact rule. */
#ifndef CLIENT_LIB_SCRATCH_NAME_H
#define CLIENT_LIB_SCRATCH_NAME_H

#include <warmjit/warmjit.h>

#include "protocol/request.h"

/* Returns whether `request` may be compiled under a scratch name. The request's name must be
 * followed by a NUL. */
bool scratch_applies(const struct request *request);

/* Finishes a request that used a scratch name. Takes ownership of `result`, and returns a result
 * whose log has the real directory. If the result was withheld, returns NULL instead, and rewrites
 * the request in `frame` to use the real name; the caller must then send that frame. */
wj_result *scratch_conclude(wj_result *result, struct buffer *frame);

#endif
