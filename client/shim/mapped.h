/* Which file a function of the program's came from. */
#ifndef CLIENT_SHIM_MAPPED_H
#define CLIENT_SHIM_MAPPED_H

#include "client/shim/shim.h"
#include "common/error.h"

/* Returns the library's real path, which lasts for good. Fails if the daemon,
 * opening that path, would not get the very compiler that the program has. */
const char *mapped_library(any_function *function, enum vendor vendor, struct error *error);

#endif
