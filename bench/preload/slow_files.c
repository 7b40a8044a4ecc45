/* Preloaded into the daemon, to give each look at a header the latency of a file server. The
 * daemon's look is an open(), since NFS would answer a stat() from its cache. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DELAY_MICROSECONDS = 200 };

__attribute__((visibility("default"))) int slow_open(const char *path, int flags,
                                                     ...) __asm__("open");
__attribute__((visibility("default"), alias("open"))) int slow_open64(const char *path, int flags,
                                                                      ...) __asm__("open64");

int slow_open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    const char *slow = getenv("CUDA_HOME");
    if (slow && strncmp(path, slow, strlen(slow)) == 0)
        usleep(DELAY_MICROSECONDS);
    return openat(AT_FDCWD, path, flags, mode);
}
