/* Functions that compilers and their libraries import, and seldom or never call, by which they
 * could reach a file that the trace would not see. A compile that calls one is not stored. */
#include <sys/syscall.h>

#include "server/worker/hooks/hook.h"
#include "server/worker/trace/trace.h"

/* All that is hooked here takes and returns only integers and pointers. */
#define WORDS long a, long b, long c, long d, long e, long f
#define UNTRACEABLE(name)                         \
    HOOK(long, name, (WORDS))                     \
    {                                             \
        note(#name, __builtin_return_address(0)); \
        return NEXT(name)(a, b, c, d, e, f);      \
    }

/* The worker accounts for its own calls: it follows the preprocessor that it starts. */
static void note(const char *function, const void *caller)
{
    extern const char __executable_start[], etext[];
    if ((uintptr_t)caller < (uintptr_t)__executable_start || (uintptr_t)caller >= (uintptr_t)etext)
        trace_untraceable(function);
}

UNTRACEABLE(chdir)
UNTRACEABLE(fchdir)

UNTRACEABLE(link)
UNTRACEABLE(linkat)
UNTRACEABLE(renameat)
UNTRACEABLE(symlink)
UNTRACEABLE(symlinkat)

UNTRACEABLE(glob)
UNTRACEABLE(glob64)
UNTRACEABLE(pathconf)
UNTRACEABLE(scandir)
UNTRACEABLE(scandir64)
UNTRACEABLE(setmntent)

UNTRACEABLE(fork)
UNTRACEABLE(popen)
UNTRACEABLE(posix_spawn)
UNTRACEABLE(posix_spawnp)
UNTRACEABLE(system)

/* No function can return from the real one, and fork() does all that is promised of it. */
ALIAS(vfork, fork);

static bool takes_no_path(long number)
{
    static const long numbers[] = {
        SYS_clock_gettime,
        SYS_futex,
        SYS_get_mempolicy,
        SYS_getcpu,
        SYS_getpid,
        SYS_getrandom,
        SYS_gettid,
        SYS_mbind,
        SYS_membarrier,
        SYS_set_mempolicy,
        SYS_sched_getaffinity,
        SYS_sched_setaffinity,
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (number == numbers[i])
            return true;
    return false;
}

syscall_function *find_real_syscall(void)
{
    static syscall_function *_Atomic real;
    if (!real)
        real = __extension__(syscall_function *) dlsym(RTLD_NEXT, "syscall");
    return real;
}

HOOK(long, syscall, (long number, WORDS))
{
    if (!takes_no_path(number))
        note("syscall", __builtin_return_address(0));
    return real_syscall(number, a, b, c, d, e, f);
}
