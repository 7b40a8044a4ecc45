#include "server/worker/memory/populator.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/syscalls.h"

static pid_t populator; /* 0 once the last populator has been collected */
static struct span wanted;

#ifdef HAS_DIRECT_SYSCALL
/* The populator shares the compiler's errno, and so must not call libc. */
__attribute__((no_sanitize_address)) static int populate(void *unused)
{
    (void)unused;
    direct_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0, 0);
    direct_syscall(SYS_madvise, (long)wanted.data, (long)wanted.size, POPULATE_WRITE, 0, 0, 0);
    return 0;
}

/* The populator sends no SIGCHLD. */
static pid_t spawn(void)
{
    _Alignas(max_align_t) static char stack[16384];
    return clone(populate, stack + sizeof stack, CLONE_VM | CLONE_FILES | CLONE_FS, NULL);
}
#else
static pid_t spawn(void)
{
    return -1;
}
#endif

bool populator_start(struct span range)
{
    int compilers_errno = errno;
    bool has_started = false;
    if (!populator || waitpid(populator, NULL, WNOHANG | __WALL) != 0) {
        wanted = range;
        pid_t pid = spawn();
        has_started = pid > 0;
        populator = has_started ? pid : 0;
    }
    errno = compilers_errno;
    return has_started;
}

void populator_stop(void)
{
    if (!populator)
        return;
    kill(populator, SIGKILL);
    while (waitpid(populator, NULL, __WALL) < 0 && errno == EINTR)
        continue;
    populator = 0;
}
