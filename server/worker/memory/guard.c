#include "server/worker/memory/guard.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static struct {
    char *page;
    void (*touched)(const char *address);
    struct sigaction earlier;
} guard;

/* Restores the earlier handler first. A fault outside the guarded page is a crash of the
 * compiler: the access is repeated on return, and then faults under the earlier handler. */
static void on_fault(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    size_t size = (size_t)getpagesize();
    sigaction(signal, &guard.earlier, NULL);
    if (info->si_code <= 0)
        raise(signal); /* a signal from kill() would not be repeated */
    else if ((uintptr_t)info->si_addr - (uintptr_t)guard.page < size &&
             mprotect(guard.page, size, PROT_READ | PROT_WRITE) == 0)
        guard.touched(info->si_addr);
    errno = saved_errno;
}

bool guard_set(char *page, void (*touched)(const char *address))
{
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    assert((uintptr_t)page % (size_t)getpagesize() == 0);
    guard.page = page;
    guard.touched = touched;
    return sigaction(SIGSEGV, &action, &guard.earlier) == 0 &&
           mprotect(page, (size_t)getpagesize(), PROT_NONE) == 0;
}
