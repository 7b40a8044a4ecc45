/* Replaces dlsym() and dlvsym(), for programs that load a compiler's library themselves.
 *
 * glibc's dlsym() learns who is asking from its return address. So a lookup that the shim does not
 * intercept must be passed on by a tail call, or RTLD_NEXT would mean "after the shim". The build
 * compiles this file with options that ensure the tail call. A sanitizer's runtime also comes here
 * before most of libc is safe to call, so the path to the tail call uses no libc function.
 *
 * Libraries that share a GPU between jobs wrap dlsym() too. If such a library is loaded after the
 * shim, the shim passes every lookup on to that library. A library that is loaded earlier asks
 * dlvsym() for the real dlsym(), and gets the shim's. */
#include <stddef.h>

#include "client/shim/real_dlsym.h"
#include "client/shim/stub/exports.h"
#include "client/shim/stub/load_core.h"
#include "client/shim/stub/lookout.h"
#include "client/shim/stub/resolve.h"

/* Without the core, the stub must still keep a lookup from finding the stub's own exports. Not
 * inlined, because a local variable whose address is taken would prevent the tail call. */
__attribute__((noinline)) static bool is_intercepted(const char *name)
{
    if (!dlopen || !exports_have_prefix_of(name))
        return false;
    const struct shim_core *core = load_core();
    return !core || core->is_intercepted(name);
}

static void *look_up_thunk(void *handle, const char *name, const void *caller)
{
    any_function *function = resolve_lookup(handle, name, caller);
    if (!function)
        return NULL;
    dlerror(); /* clears the errors of lookups that failed on the way */
    const struct shim_core *core = load_core();
    if (core)
        function = core->thunk_for(function, name);
    return __extension__(void *) function;
}

static void *shim_dlsym(void *restrict handle, const char *restrict name)
{
    if (handle != RTLD_NEXT && handle != RTLD_DEFAULT)
        lookout_check(handle);
    if (handle != RTLD_NEXT && is_intercepted(name))
        return look_up_thunk(handle, name, __builtin_return_address(0));
    return next_dlsym_function()(handle, name);
}

EXPORT __attribute__((alias("shim_dlsym"))) void *dlsym(void *restrict handle,
                                                        const char *restrict name);

static bool is_loaded_before_shim(const void *caller)
{
    const struct link_map *shim = link_map_at(__extension__(const void *) shim_dlsym);
    const struct link_map *library = link_map_at(caller);
    while (library && library != shim)
        library = library->l_next;
    return library;
}

EXPORT void *dlvsym(void *restrict handle, const char *restrict name, const char *restrict version)
{
    if (symbol_names_equal(name, "dlsym") && is_loaded_before_shim(__builtin_return_address(0)))
        return __extension__(void *) shim_dlsym;
    return real_dlvsym_function()(handle, name, version);
}
