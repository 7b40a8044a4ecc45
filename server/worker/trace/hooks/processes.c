/* The worker's hooks for starting a process. The worker cannot follow a process that a
 * compiler's library starts, so such a compile is not stored. The tracer can follow child
 * processes, and has other hooks in preload/starts.c. */
#include "server/worker/trace/calls.h"
#include "server/worker/trace/hooks/hook.h"

UNTRACEABLE(fork)
UNTRACEABLE(popen)
UNTRACEABLE(posix_spawn)
UNTRACEABLE(posix_spawnp)
UNTRACEABLE(system)

/* A hook cannot return in the child of a real vfork(), and fork() does all that vfork()
 * promises. */
ALIAS(vfork, fork);

syscall_function *find_real_syscall(void)
{
    static syscall_function *_Atomic real;
    if (!real)
        real = __extension__(syscall_function *) dlsym(RTLD_NEXT, "syscall");
    return real;
}
