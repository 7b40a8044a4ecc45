/* dlsym(), for the programs that load a compiler themselves.
 *
 * The real one learns who is asking from its return address, so every lookup that is not ours must
 * reach it by a jump, or RTLD_NEXT would mean "after the shim". The build compiles this file so
 * that it does. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

#include "client/shim/shim.h"

typedef void *lookup(void *handle, const char *name);

/* A sanitizer's runtime calls this before libc's functions are safe to use, so it uses only
 * dlvsym(). */
__attribute__((noinline)) static lookup *find_real(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static _Atomic(lookup *) real;
    for (size_t i = 0; i < COUNT_OF(versions) && !real; i++)
        real = __extension__(lookup *) dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return real;
}

void *real_dlsym(void *handle, const char *name)
{
    void *volatile found =
        find_real()(handle, name); /* not a jump: here the shim is who is asking */
    return found;
}

static bool may_be_ours(const char *name)
{
    name += name[0] == '_' && name[1] == '_' ? 2 : 0;
    return (name[0] == 'n' && name[1] == 'v') || (name[0] == 'h' && name[1] == 'i');
}

__attribute__((visibility("default"))) void *dlsym(void *restrict handle, const char *restrict name)
{
    if (handle != RTLD_NEXT && may_be_ours(name) && entry_named(name))
        return intercept_dlsym(handle, name, __builtin_return_address(0));
    return find_real()(handle, name);
}
