/* Another preload, which wraps one of libc's functions and one of NVRTC's by way of RTLD_NEXT. */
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

/* If the lookup were made on the shim's behalf, and the shim came first, it would find
 * this again. */
pid_t fork(void)
{
    pid_t (*next)(void);
    *(void **)&next = dlsym(RTLD_NEXT, "fork");
    if (next == fork)
        _exit(9);
    return next();
}
