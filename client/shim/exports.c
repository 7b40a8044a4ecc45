/* The functions that a program binds to here, since the shim comes first. */
#include "client/shim/functions.h"
#include "client/shim/shim.h"

enum { INTERNAL_ERROR = 11 };

static intptr_t enter(const char *name, const void *caller, struct call call)
{
    call.name = name;
    call.intercept = intercept_named(name);
    /* A process may hold two releases, and a handle must go back to the one that made it. */
    const struct tracked_handle *tracked = tracked_find(call.arguments[0]);
    call.real =
        real_function(name, tracked ? __extension__(const void *) tracked->creator : caller);
    return call.real ? call.intercept->handle(&call) : INTERNAL_ERROR;
}

#define DEFINE(name)                                               \
    __attribute__((visibility("default"))) any_function name;      \
    intptr_t name(ANY_PARAMETERS)                                  \
    {                                                              \
        return enter(#name, __builtin_return_address(0),           \
                     (struct call){.arguments = {ANY_ARGUMENTS}}); \
    }

/* clang-format off */
#define DEFINE_MINORS(name, major)                                                                 \
    DEFINE(__##name##_##major##_0) DEFINE(__##name##_##major##_1) DEFINE(__##name##_##major##_2)   \
    DEFINE(__##name##_##major##_3) DEFINE(__##name##_##major##_4) DEFINE(__##name##_##major##_5)   \
    DEFINE(__##name##_##major##_6) DEFINE(__##name##_##major##_7) DEFINE(__##name##_##major##_8)   \
    DEFINE(__##name##_##major##_9)
/* clang-format on */

#define PLAIN(name, handler, item) DEFINE(name)
#define WITH_RELEASES(name, handler, item) \
    DEFINE(name) DEFINE_MINORS(name, 12) DEFINE_MINORS(name, 13)

NVRTC_FUNCTIONS(PLAIN)
HIPRTC_FUNCTIONS(PLAIN)
NVJITLINK_FUNCTIONS(WITH_RELEASES)

/* AddressSanitizer ends a program if any library is loaded before its runtime, in case that library
 * has a malloc(). The shim has none. */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
