/* The hooks by which a worker differs from the tracer: a library that starts a process cannot be
 * followed there. */
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/trace.h"

UNTRACEABLE(fork)
UNTRACEABLE(popen)
UNTRACEABLE(posix_spawn)
UNTRACEABLE(posix_spawnp)
UNTRACEABLE(system)

/* No function can return from the real one, and fork() does all that is promised of it. */
ALIAS(vfork, fork);

syscall_function *find_real_syscall(void)
{
    static syscall_function *_Atomic real;
    if (!real)
        real = __extension__(syscall_function *) dlsym(RTLD_NEXT, "syscall");
    return real;
}
