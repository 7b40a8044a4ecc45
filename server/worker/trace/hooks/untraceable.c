/* Hooks for functions with which a compiler could reach a file unseen by the trace. Compilers
 * and their libraries import these functions, but seldom or never call them. A compile that does
 * make such a call is not stored. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "common/base.h"
#include "server/worker/trace/calls.h"
#include "server/worker/trace/hooks/hook.h"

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

static bool takes_no_path(long number)
{
    static const long numbers[] = {
        SYS_clock_gettime,
        SYS_close,
        SYS_futex,
        SYS_get_mempolicy,
        SYS_getcpu,
        SYS_getpid,
        SYS_getrandom,
        SYS_gettid,
        SYS_mbind,
        SYS_membarrier,
        SYS_read,
        SYS_set_mempolicy,
        SYS_sched_getaffinity,
        SYS_sched_setaffinity,
        SYS_write,
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (number == numbers[i])
            return true;
    return false;
}

HOOK(long, syscall, (long number, WORDS))
{
    /* jemalloc, which is linked into cicc, opens its files with syscall(). */
    // NOLINTBEGIN(performance-no-int-to-ptr)
#ifdef SYS_open
    if (number == SYS_open)
        return open((const char *)a, (int)b, (mode_t)c);
#endif
    if (number == SYS_openat)
        return openat((int)a, (const char *)b, (int)c, (mode_t)d);
    // NOLINTEND(performance-no-int-to-ptr)
    if (!takes_no_path(number))
        trace_untraceable("syscall", __builtin_return_address(0));
    return real_syscall(number, a, b, c, d, e, f);
}
