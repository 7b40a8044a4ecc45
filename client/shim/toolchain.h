/* Names the compiler that the program has loaded: the compiler's library, and the companion
 * libraries that are loaded with the library. The daemon must use exactly these files, whatever the
 * daemon's own search would find. */
#ifndef CLIENT_SHIM_TOOLCHAIN_H
#define CLIENT_SHIM_TOOLCHAIN_H

#include "common/error.h"

struct tracked_handle;

/* Puts the compiler that created the handle into the handle's request. Fails if the daemon could
 * not give the same answers as that compiler, for example because a file has been replaced. */
bool toolchain_describe(const struct tracked_handle *tracked, struct error *error);

#endif
