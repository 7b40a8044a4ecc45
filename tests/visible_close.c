/* Linked into the daemon under ThreadSanitizer. libuv closes descriptors through syscall(), which
 * the sanitizer does not see, so the sanitizer would report a race between successive users of one
 * descriptor number. This syscall() routes SYS_close through close(). */
#include <dlfcn.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 6 };

static long (*real_syscall)(long, ...);

__attribute__((constructor)) static void find_real_syscall(void)
{
    real_syscall = __extension__(long (*)(long, ...)) dlsym(RTLD_NEXT, "syscall");
}

__attribute__((visibility("default"))) long syscall(long sysno, ...)
{
    long given[MOST_ARGUMENTS];
    va_list arguments;
    va_start(arguments, sysno);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        given[i] = va_arg(arguments, long);
    va_end(arguments);
    if (sysno == SYS_close)
        return close((int)given[0]);
    return real_syscall(sysno, given[0], given[1], given[2], given[3], given[4], given[5]);
}
