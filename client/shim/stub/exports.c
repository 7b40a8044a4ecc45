#include "client/shim/stub/exports.h"

#include "client/shim/compilers/hiprtc_functions.h"
#include "client/shim/compilers/nvjitlink_functions.h"
#include "client/shim/compilers/nvrtc_functions.h"
#include "client/shim/stub/load_core.h"
#include "client/shim/stub/resolve.h"
#include "common/base.h"

bool exports_have_prefix_of(const char *name)
{
    static const char *const prefixes[] = {NVRTC_PREFIX, NVJITLINK_PREFIX, HIPRTC_PREFIX};
    if (name[0] == '_' && name[1] == '_')
        name += 2;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t matched = 0;
        while (prefixes[i][matched] && prefixes[i][matched] == name[matched])
            matched++;
        if (!prefixes[i][matched])
            return true;
    }
    return false;
}

/* Handles `call`, which has a name and arguments, and comes from the code at `caller`. Returns
 * `internal_error` if the program has no real library. */
static intptr_t enter(struct intercepted_call *call, const void *caller, int internal_error)
{
    const struct shim_core *core = load_core();
    /* A process may hold two releases of a library, and a handle must go back to its creator. */
    const void *creator = NULL;
    if (core)
        creator = core->creator_of(call->arguments[0]);
    if (creator)
        caller = creator;
    call->real = resolve_real_function(call->name, caller);
    if (!call->real)
        return internal_error;
    if (!core)
        return call_forward(call);
    return core->handle(call);
}

#define DEFINE(function, internal_error)                                                  \
    EXPORT any_function function;                                                         \
    intptr_t function(ANY_PARAMETERS)                                                     \
    {                                                                                     \
        struct intercepted_call call = {.name = #function, .arguments = {ANY_ARGUMENTS}}; \
        return enter(&call, __builtin_return_address(0), internal_error);                 \
    }

#define DEFINE_NVRTC(name, handler, item) DEFINE(name, NVRTC_INTERNAL_ERROR)
#define DEFINE_HIPRTC(name, handler, item) DEFINE(name, HIPRTC_INTERNAL_ERROR)

/* nvJitLink.h renames each function after the toolkit's release, as in __nvJitLinkCreate_12_4. */
/* clang-format off */
#define DEFINE_MINOR(name, major, minor) \
    DEFINE(__##name##_##major##_##minor, NVJITLINK_INTERNAL_ERROR)
#define DEFINE_MAJOR(name, major)                                                                  \
    DEFINE_MINOR(name, major, 0) DEFINE_MINOR(name, major, 1) DEFINE_MINOR(name, major, 2)         \
    DEFINE_MINOR(name, major, 3) DEFINE_MINOR(name, major, 4) DEFINE_MINOR(name, major, 5)         \
    DEFINE_MINOR(name, major, 6) DEFINE_MINOR(name, major, 7) DEFINE_MINOR(name, major, 8)         \
    DEFINE_MINOR(name, major, 9)
#define DEFINE_NVJITLINK(name, handler, item) \
    DEFINE(name, NVJITLINK_INTERNAL_ERROR) DEFINE_MAJOR(name, 12) DEFINE_MAJOR(name, 13)
/* clang-format on */

NVRTC_FUNCTIONS(DEFINE_NVRTC)
NVJITLINK_FUNCTIONS(DEFINE_NVJITLINK)
HIPRTC_FUNCTIONS(DEFINE_HIPRTC)

/* AddressSanitizer ends a program if any library is loaded before the sanitizer's runtime, in case
 * that library defines malloc(). The shim does not, so this option turns the check off. */
EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
