/* From a wj_request to a frame: adds this process's working directory and variables, the compiler's
 * place, the options that the request implies, and the contents of input files as they are now. */
#ifndef CLIENT_LIB_ENCODE_H
#define CLIENT_LIB_ENCODE_H

#include <warmjit/warmjit.h>

#include "client/lib/locate.h"

/* Writes and ends the frame. `located` has one entry for each compiler. Sets `homeless` if the
 * working directory has no path, in which case only a worker that inherits it can do the job. */
wj_status encode_request(const wj_request *request, uint64_t id, struct located *located,
                         struct writer *writer, bool *homeless, struct error *error);

#endif
