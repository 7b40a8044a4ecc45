/* The tracer's real_syscall(), which enters the kernel without libc. The tracer hooks syscall(),
 * and cannot look up libc's version: dlsym() allocates in an older glibc, and cicc's malloc()
 * opens files while it starts up. */
#include <errno.h>

#include "common/syscalls.h"
#include "server/worker/trace/hooks/hook.h"

static long enter_kernel(long number, WORDS)
{
#ifdef HAS_DIRECT_SYSCALL
    long result = direct_syscall(number, a, b, c, d, e, f);
#else
    long result =
        (__extension__(syscall_function *) dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
    if (result == -1)
        result = -errno;
#endif
    enum { HIGHEST_ERRNO = 4095 };
    if (result >= 0 || result < -HIGHEST_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

syscall_function *find_real_syscall(void)
{
    return (syscall_function *)(void (*)(void))enter_kernel;
}
