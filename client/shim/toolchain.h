/* Names the compiler that the program has loaded: the compiler's library, and the companion
 * libraries that are loaded with the library. The daemon must use exactly these files, whatever the
 * daemon's own search would find. */
#ifndef CLIENT_SHIM_TOOLCHAIN_H
#define CLIENT_SHIM_TOOLCHAIN_H

#include "protocol/request.h"

struct vendor;

/* Sets the compiler, the library and the companions of `spec` to those of the vendor's library that
 * holds `address`. The paths are never freed. Fails if the daemon could not give the same answers
 * as that library, for example because a file has been replaced. */
bool toolchain_describe(const struct vendor *vendor, const void *address,
                        struct toolchain_spec *spec, struct error *error);

#endif
