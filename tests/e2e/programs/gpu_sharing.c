/* A preloaded library that wraps dlsym(), as GPU-sharing layers do. The wrapper substitutes its own
 * cuMemAlloc, and prints a line when it is asked for nvrtcCompileProgram.
 *
 * REAL_DLSYM_IN is the handle in which to look for the real dlsym(). */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef REAL_DLSYM_IN
#define REAL_DLSYM_IN RTLD_NEXT
#endif
#ifdef __x86_64__
#define OLDEST_GLIBC "GLIBC_2.2.5"
#else
#define OLDEST_GLIBC "GLIBC_2.17"
#endif

static int limited_allocation(void)
{
    return 4242;
}

void *dlsym(void *restrict handle, const char *restrict name)
{
    static void *(*real)(void *, const char *);
    if (!real)
        *(void **)&real = dlvsym(REAL_DLSYM_IN, "dlsym", OLDEST_GLIBC);
    if (name[0] == 'c' && strcmp(name, "cuMemAlloc") == 0)
        return (void *)limited_allocation;
    if (name[0] == 'n' && strcmp(name, "nvrtcCompileProgram") == 0)
        dprintf(STDERR_FILENO, "the layer is asked for %s\n", name);
    return real(handle, name);
}
