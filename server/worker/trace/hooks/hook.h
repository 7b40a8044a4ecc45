/* Defining a libc function again in the executable, so that the compilers that it loads call ours.
 *
 * The C name is hook_NAME and the symbol comes from an asm label, because libc's headers may
 * declare the real name as an inline wrapper or as a redirect. */
#ifndef SERVER_WORKER_TRACE_HOOKS_HOOK_H
#define SERVER_WORKER_TRACE_HOOKS_HOOK_H

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))
#define HOOK(type, name, parameters)                   \
    EXPORT type hook_##name parameters __asm__(#name); \
    type hook_##name parameters
#define ALIAS(name, other) \
    EXPORT __typeof__(hook_##other) hook_##name __asm__(#name) __attribute__((alias(#other)))
/* libc's own. */
#define NEXT(name) (__extension__(__typeof__(&hook_##name)) dlsym(RTLD_NEXT, #name))

/* For a function that takes and returns only integers and pointers. */
#define WORDS long a, long b, long c, long d, long e, long f
#define UNTRACEABLE(name)                                      \
    HOOK(long, name, (WORDS))                                  \
    {                                                          \
        trace_untraceable(#name, __builtin_return_address(0)); \
        return NEXT(name)(a, b, c, d, e, f);                   \
    }

/* syscall() is hooked too. Hooks use this one. */
typedef long syscall_function(long number, ...);
syscall_function *find_real_syscall(void);
#define real_syscall find_real_syscall()

#endif
