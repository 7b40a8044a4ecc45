/* Thunks are the functions that the shim's dlsym() hands out. Each thunk stands for one function of
 * one loaded library. So two releases of a library in one process stay apart, and the shim can also
 * intercept a function that it does not export. */
#ifndef CLIENT_SHIM_THUNKS_H
#define CLIENT_SHIM_THUNKS_H

#include "client/shim/call.h"

/* Returns the thunk for the function `real`, whose `name` vendors_find_intercept() must know.
 * Returns `real` itself if memory or thunks have run out. */
any_function *thunk_for(any_function *real, const char *name);

#endif
