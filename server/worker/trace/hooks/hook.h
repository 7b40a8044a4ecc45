/* Macros for writing hooks. A hook is a definition of a libc function in the worker's executable
 * or in the tracer. The loader finds the hook before libc's function, so compilers call the
 * hook.
 *
 * A hook's C name is hook_NAME, and its symbol comes from an asm label, because libc's headers
 * may declare the real name as an inline wrapper or as a redirect. */
#ifndef SERVER_WORKER_TRACE_HOOKS_HOOK_H
#define SERVER_WORKER_TRACE_HOOKS_HOOK_H

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))
/* Begins the definition of the hook for `name`. */
#define HOOK(type, name, parameters)                   \
    EXPORT type hook_##name parameters __asm__(#name); \
    type hook_##name parameters
/* Exports the hook for `other` under `name` too. */
#define ALIAS(name, other) \
    EXPORT __typeof__(hook_##other) hook_##name __asm__(#name) __attribute__((alias(#other)))
/* libc's own function `name`, for a hook to call. */
#define NEXT(name) (__extension__(__typeof__(&hook_##name)) dlsym(RTLD_NEXT, #name))

/* The parameters of any function that takes up to six integers or pointers. */
#define WORDS long a, long b, long c, long d, long e, long f
/* Defines a hook that reports a call of `name` as untraceable, and then makes the call. The
 * function must take and return only integers and pointers. */
#define UNTRACEABLE(name)                                      \
    HOOK(long, name, (WORDS))                                  \
    {                                                          \
        trace_untraceable(#name, __builtin_return_address(0)); \
        return NEXT(name)(a, b, c, d, e, f);                   \
    }

/* syscall() is hooked too, so hooks call real_syscall(). hooks/processes.c supplies that in the
 * worker, and preload/kernel.c in the tracer. */
typedef long syscall_function(long number, ...);
syscall_function *find_real_syscall(void);
#define real_syscall find_real_syscall()

#endif
