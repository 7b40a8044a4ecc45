/* The list of all vendors, for finding which library a function's name belongs to. */
#ifndef CLIENT_SHIM_VENDORS_H
#define CLIENT_SHIM_VENDORS_H

#include "client/shim/vendor.h"

/* Indexed by compiler id. NULL for a compiler that has no file in compilers/. */
extern const struct vendor *const vendors[COMPILER_COUNT];

/* Returns how to treat the function `name`, and sets `vendor` to the function's library. Returns
 * NULL if no vendor has the function, or if the function has no bearing on a handle. */
const struct intercept *vendors_find_intercept(const char *name, const struct vendor **vendor);

#endif
