/* Preloaded into the daemon, to give each look at a header the latency of a file server. The
 * daemon's look is an openat2(), since NFS would answer a stat() from its cache. glibc has no
 * function for that call, so the daemon goes through syscall(). */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/syscalls.h"

enum { DELAY_MICROSECONDS = 200 };

#define ARGUMENTS long number, long a, const char *path, long c, long d, long e, long f

__attribute__((visibility("default"))) long slow_syscall(ARGUMENTS) __asm__("syscall");

long slow_syscall(ARGUMENTS)
{
    if (number == SYSCALL_OPENAT2) {
        const char *slow = getenv("CUDA_HOME");
        if (slow && strncmp(path, slow, strlen(slow)) == 0)
            usleep(DELAY_MICROSECONDS);
    }
    long (*real)(long, ...) = __extension__(long (*)(long, ...)) dlsym(RTLD_NEXT, "syscall");
    return real(number, a, path, c, d, e, f);
}
