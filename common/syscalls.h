/* The numbers of system calls that the headers of Linux 4.18 lack. A program built against such old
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

#endif
