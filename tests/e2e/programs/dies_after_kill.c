/* Preloaded, kills the process straight after the process has sent SIGKILL to another. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

int kill(pid_t pid, int sig)
{
    int status = (int)syscall(SYS_kill, pid, sig);
    if (sig == SIGKILL)
        raise(SIGKILL);
    return status;
}
