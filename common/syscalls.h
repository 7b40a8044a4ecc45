/* System calls that are newer than the headers of Linux 4.18. A program that is built against those
 * also runs on newer kernels, so it must know them all the same; an older kernel answers ENOSYS.
 * Calls added since Linux 5.1 have one number on x86-64, Arm and POWER. */
#ifndef COMMON_SYSCALLS_H
#define COMMON_SYSCALLS_H

enum {
    SYSCALL_PIDFD_OPEN = 434,
    SYSCALL_CLOSE_RANGE = 436,
    SYSCALL_OPENAT2 = 437,
    SYSCALL_FACCESSAT2 = 439
};

#endif
