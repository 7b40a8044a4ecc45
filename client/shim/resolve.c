/* Finding the real function behind one of the shim's. */
#include <dlfcn.h>

#include "client/shim/shim.h"
#include "common/loaded.h"

/* Not dladdr(), which goes on to search the library's symbols. */
static const char *file_of(const void *address)
{
    struct loaded library;
    return loaded_at(address, &library) ? library.path : NULL;
}

bool is_in_shim(const void *address)
{
    static const char anchor;
    return address && file_of(address) == file_of(&anchor);
}

/* The caller's own dependencies come first, since a library loaded with RTLD_LOCAL, as Python's
 * modules are, is in no global scope. But if the caller is another preload, it has been passed
 * through already. */
any_function *real_function(const char *name, const void *caller)
{
    const char *file = file_of(caller);
    void *library = file && *file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = library ? real_dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    if (!found || is_in_shim(found) || found == real_dlsym(RTLD_DEFAULT, name))
        found = real_dlsym(RTLD_NEXT, name);
    return __extension__(any_function *) found;
}
