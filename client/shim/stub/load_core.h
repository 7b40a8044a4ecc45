/* Loads the shim's core (see client/shim/core.h), which lies beside the stub. */
#ifndef CLIENT_SHIM_STUB_LOAD_CORE_H
#define CLIENT_SHIM_STUB_LOAD_CORE_H

#include "client/shim/core.h"

/* Returns the core, or NULL if the core cannot be loaded. Only the first call tries. */
const struct shim_core *load_core(void);

/* For Python: returns the path of the loaded core, or NULL if the core cannot be loaded. */
EXPORT const char *warmjitLoadCore(void);

#endif
