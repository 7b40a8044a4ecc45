/* The step of prepare_request() that describes the compiler as this process would load and run that
 * compiler. */
#ifndef PREPARE_TOOLCHAIN_H
#define PREPARE_TOOLCHAIN_H

#include "client/lib/find_library.h"
#include "client/lib/preparation.h"
#include "protocol/request.h"

/* Fills in the library's path, the loader's path and the environment variables of `spec`, whose
 * compiler must be set. `found` caches the search for that compiler's library. Fails with
 * ERROR_TOOLCHAIN if the library cannot be found. */
bool prepare_toolchain(struct preparation *preparation, struct found_library *found,
                       struct toolchain_spec *spec);

#endif
