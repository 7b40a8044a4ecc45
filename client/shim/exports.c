/* Calls of the functions that the shim exports. */
#include "client/shim/vendor.h"

intptr_t export_enter(const char *name, const void *caller, struct intercepted_call call)
{
    call.name = name;
    call.intercept = intercept_named(name, &call.vendor);
    /* A process may hold two releases, and a handle must go back to the one that made it. */
    const struct tracked_handle *tracked = tracked_find(call.arguments[0]);
    call.real =
        real_function(name, tracked ? __extension__(const void *) tracked->creator : caller);
    return call.real ? call.intercept->handle(&call) : call.vendor->internal_error;
}

/* AddressSanitizer ends a program if any library is loaded before its runtime, in case that library
 * has a malloc(). The shim has none. */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
