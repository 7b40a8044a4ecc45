/* A library that is preloaded alongside the shim, as a profiler would be. Wraps fork() and
 * nvrtcCompileProgram() by way of RTLD_NEXT. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int nvrtcCompileProgram(void *program, int count, const char *const *options);

int nvrtcCompileProgram(void *program, int count, const char *const *options)
{
    int (*next)(void *, int, const char *const *);
    *(void **)&next = dlsym(RTLD_NEXT, "nvrtcCompileProgram");
    dprintf(STDERR_FILENO, "profiled\n");
    return next(program, count, options);
}

/* Detects a dlsym() that resolves RTLD_NEXT relative to the shim instead of this library. With the
 * shim preloaded first, such a lookup would find this fork() again. */
pid_t fork(void)
{
    pid_t (*next)(void);
    *(void **)&next = dlsym(RTLD_NEXT, "fork");
    if (next == fork)
        _exit(9);
    return next();
}
