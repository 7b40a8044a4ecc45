/* The compiler that the program has: its library, and the companions that are loaded with it. The
 * daemon must use these very files, whatever a search of its own would find. */
#ifndef CLIENT_SHIM_TOOLCHAIN_H
#define CLIENT_SHIM_TOOLCHAIN_H

#include "common/error.h"

struct tracked_handle;

/* Names that compiler in the handle's request. Fails if the daemon could not give the answers that
 * the program would get from it. */
bool toolchain_describe(const struct tracked_handle *tracked, struct error *error);

#endif
