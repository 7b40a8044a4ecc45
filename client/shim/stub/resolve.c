#include "client/shim/stub/resolve.h"

#include "client/shim/real_dlsym.h"
#include "common/loaded.h"

/* Returns the path of the library that holds `address`, or NULL. dladdr() would be slower, because
 * it also searches the library's symbols. */
static const char *file_of(const void *address)
{
    struct loaded library;
    if (!loaded_at(address, &library))
        return NULL;
    return library.path;
}

static bool is_in_shim(const void *address)
{
    static const char anchor;
    return address && file_of(address) == file_of(&anchor);
}

/* Looks `name` up in the library that holds `caller`, and in that library's dependencies. */
static void *find_near_caller(const char *name, const void *caller)
{
    const char *file = file_of(caller);
    if (!file || !*file || !dlopen)
        return NULL;
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *found = real_dlsym(library, name);
    dlclose(library);
    return found;
}

/* The caller's own dependencies come first, because a library that is loaded with RTLD_LOCAL, as
 * Python's modules are, is in no global scope. But if that search finds the process's first
 * definition, the caller may be another preloaded wrapper, which the call has already been through.
 * Calling that definition would recurse for ever, so the next definition after the shim is taken.
 */
any_function *resolve_real_function(const char *name, const void *caller)
{
    void *found = find_near_caller(name, caller);
    if (!found || is_in_shim(found) || found == real_dlsym(RTLD_DEFAULT, name))
        found = real_dlsym(RTLD_NEXT, name);
    return __extension__(any_function *) found;
}

any_function *resolve_lookup(void *handle, const char *name, const void *caller)
{
    void *found = next_dlsym(handle, name);
    /* A program that probes for a compiler must not find the shim's exports instead. */
    if (is_in_shim(found) || (!found && handle == RTLD_DEFAULT))
        return resolve_real_function(name, caller);
    return __extension__(any_function *) found;
}
