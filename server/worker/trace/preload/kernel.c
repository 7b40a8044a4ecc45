/* The tracer's real_syscall(), which enters the kernel without libc. The tracer hooks syscall(),
 * and cannot look up libc's version: dlsym() allocates in an older glibc, and cicc's malloc()
 * opens files while it starts up. */
#include <errno.h>

#include "server/worker/trace/hooks/hook.h"

static long enter_kernel(long number, WORDS)
{
#if defined __x86_64__
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    long result = number;
#elif defined __aarch64__
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    long result = x0;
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
