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
#include <dlfcn.h>

#include "client/shim/real_dlsym.h"
#include "client/shim/resolve.h"
#include "client/shim/thunks.h"
#include "client/shim/vendors.h"

/* A quick test of the first two letters, which needs no libc. */
static bool may_be_intercepted(const char *name)
{
    if (name[0] == '_' && name[1] == '_')
        name += 2;
    for (size_t i = 0; i < COMPILER_COUNT; i++)
        if (vendors[i] && name[0] == vendors[i]->prefix[0] && name[1] == vendors[i]->prefix[1])
            return true;
    return false;
}

/* Not inlined, because a local variable whose address is taken would prevent the tail call. */
__attribute__((noinline)) static bool is_intercepted(const char *name)
{
    const struct vendor *vendor;
    return vendors_find_intercept(name, &vendor);
}

static void *look_up_thunk(void *handle, const char *name, const void *caller)
{
    any_function *real = resolve_lookup(handle, name, caller);
    if (!real)
        return NULL;
    dlerror(); /* clears the errors of lookups that failed on the way */
    return __extension__(void *) thunk_for(real, name);
}

static void *shim_dlsym(void *restrict handle, const char *restrict name)
{
    if (handle != RTLD_NEXT && may_be_intercepted(name) && is_intercepted(name))
        return look_up_thunk(handle, name, __builtin_return_address(0));
    return next_dlsym_function()(handle, name);
}

__attribute__((visibility("default"), alias("shim_dlsym"))) void *dlsym(void *restrict handle,
                                                                        const char *restrict name);

static bool is_loaded_before_shim(const void *caller)
{
    const struct link_map *shim = link_map_at(__extension__(const void *) shim_dlsym);
    const struct link_map *library = link_map_at(caller);
    while (library && library != shim)
        library = library->l_next;
    return library;
}

__attribute__((visibility("default"))) void *
dlvsym(void *restrict handle, const char *restrict name, const char *restrict version)
{
    if (symbol_names_equal(name, "dlsym") && is_loaded_before_shim(__builtin_return_address(0)))
        return __extension__(void *) shim_dlsym;
    return real_dlvsym_function()(handle, name, version);
}
