/* Finds the real library's function behind a function that the shim intercepts. */
#ifndef CLIENT_SHIM_STUB_RESOLVE_H
#define CLIENT_SHIM_STUB_RESOLVE_H

#include "client/shim/call.h"

/* Returns the function that the code at `caller` would reach by `name` if there were no shim, or
 * NULL. */
any_function *resolve_real_function(const char *name, const void *caller);
/* Returns what dlsym(handle, name) would give the code at `caller` if there were no shim. */
any_function *resolve_lookup(void *handle, const char *name, const void *caller);

#endif
