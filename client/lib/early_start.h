/* Gets the daemon ready while a program that has loaded a compiler is still busy with other things,
 * such as importing Python modules.
 *
 * The process connects to the daemon, starting the daemon if none is running, and sends a "prepare"
 * frame that names the compiler. The connection goes into the pool (batch_pool.h), where the first
 * compile finds it. Nothing here waits, and nothing reports a failure: the first compile meets the
 * same trouble, and deals with the trouble as usual. */
#ifndef CLIENT_LIB_EARLY_START_H
#define CLIENT_LIB_EARLY_START_H

#include "protocol/request.h"

/* `spec` needs the compiler, the library and the companions. If `spec` is NULL, only connects. */
void early_start(const struct toolchain_spec *spec);

#endif
