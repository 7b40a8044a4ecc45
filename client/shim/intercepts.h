/* Looks a function's name up in one vendor's list of functions. A name may carry a version, as in
 * __nvJitLinkCreate_12_4. */
#ifndef CLIENT_SHIM_INTERCEPTS_H
#define CLIENT_SHIM_INTERCEPTS_H

#include "client/shim/vendor.h"

/* Returns the vendor's row for `name`, or NULL. */
const struct intercept *intercept_find(const struct vendor *vendor, const char *name);
/* Whether `name` is a function of the vendor's library that is not listed, and yet may read or
 * change a program or linker object. Such a function comes from a release of the library that is
 * newer than the shim, so the shim leaves that object's compile to the real library. */
bool intercept_is_unknown(const struct vendor *vendor, const char *name);

#endif
