#include "client/shim/exports.h"

#include "client/shim/intercepts.h"
#include "client/shim/resolve.h"
#include "client/shim/tracked_handles.h"

intptr_t export_enter(const struct vendor *vendor, const char *name, const void *caller,
                      struct intercepted_call call)
{
    call.name = name;
    call.vendor = vendor;
    call.intercept = intercept_find(vendor, name);
    /* A process may hold two releases of a library, and a handle must go back to its creator. */
    const struct tracked_handle *tracked = tracked_find(call.arguments[0]);
    if (tracked)
        caller = __extension__(const void *) tracked->creator;
    call.real = resolve_real_function(name, caller);
    if (!call.real)
        return vendor->internal_error;
    return call.intercept->handle(&call);
}

/* AddressSanitizer ends a program if any library is loaded before the sanitizer's runtime, in case
 * that library defines malloc(). The shim does not, so this option turns the check off. */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
