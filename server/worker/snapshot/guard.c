#include "server/worker/snapshot/guard.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    char *page;
    void (*touched)(const char *address);
    struct sigaction earlier;
} guard;

/* A fault elsewhere is the compiler's own, and happens again under the earlier handler. */
static void on_fault(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int cause = errno;
    size_t size = (size_t)getpagesize();
    sigaction(signal, &guard.earlier, NULL);
    if (info->si_code <= 0)
        raise(signal); /* it was sent, and so would not */
    else if ((uintptr_t)info->si_addr - (uintptr_t)guard.page < size &&
             mprotect(guard.page, size, PROT_READ | PROT_WRITE) == 0)
        guard.touched(info->si_addr);
    errno = cause;
}

bool guard_set(char *page, void (*touched)(const char *address))
{
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    guard.page = page;
    guard.touched = touched;
    return sigaction(SIGSEGV, &action, &guard.earlier) == 0 &&
           mprotect(page, (size_t)getpagesize(), PROT_NONE) == 0;
}
