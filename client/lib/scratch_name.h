/* Scratch names. CuPy names each program after a new temporary directory, which would make every
 * request unlike every other. Where the directory can hold nothing of interest, the program is
 * compiled under SCRATCH_DIRECTORY instead. docs/reference/cache.md has the rule. */
#ifndef CLIENT_LIB_SCRATCH_NAME_H
#define CLIENT_LIB_SCRATCH_NAME_H

#include <warmjit/warmjit.h>

#include "protocol/request.h"

/* Whether `directory` is, or lies below, one of the places for temporary files. */
bool scratch_is_temporary(struct span directory);
/* For a request whose name ends with a NUL. */
bool scratch_applies(const struct request *request);

/* Takes the result of the scratch request in `frame`, and returns it with the caller's own name in
 * the log. Returns NULL if the request must be made again under that name, for which it has
 * rewritten `frame`. */
wj_result *scratch_conclude(wj_result *result, struct buffer *frame);

#endif
