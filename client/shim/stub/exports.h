/* The stub defines a function for each function of a compiler's library that the shim intercepts. A
 * program binds to the stub's function and not to the library's, because the stub is loaded first.
 */
#ifndef CLIENT_SHIM_STUB_EXPORTS_H
#define CLIENT_SHIM_STUB_EXPORTS_H

#include <stdbool.h>

/* Whether `name` starts like the functions of a compiler's library. Calls nothing in libc. */
bool exports_have_prefix_of(const char *name);

#endif
