/* System calls that libc does not offer as warmjit needs them.
 *
 * The headers of Linux 4.18 lack some numbers. A program built against such old
 * headers also runs on newer kernels, and so needs the numbers anyway; an older kernel answers
 * ENOSYS. Calls added since Linux 5.1 have the same number on x86-64, Arm and POWER. */
#ifndef COMMON_SYSCALLS_H
#define COMMON_SYSCALLS_H

enum {
    SYSCALL_PIDFD_OPEN = 434,
    SYSCALL_CLOSE_RANGE = 436,
    SYSCALL_OPENAT2 = 437,
    SYSCALL_FACCESSAT2 = 439
};

enum { POPULATE_READ = 22, POPULATE_WRITE = 23 }; /* MADV_POPULATE_*, which older headers lack */

#if defined __x86_64__ || defined __aarch64__
#define HAS_DIRECT_SYSCALL
/* Enters the kernel without libc. Leaves errno alone, and returns an error as a negative number. */
__attribute__((always_inline)) static inline long direct_syscall(long number, long a, long b,
                                                                 long c, long d, long e, long f)
{
#ifdef __x86_64__
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}
#endif

#endif
