/* Preloaded into a direct run of nvcc, so that names which contain a process id match those of
 * another run. getpid() returns $CHOSEN_PID in nvcc and its front ends. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

pid_t getpid(void)
{
    const char *name = program_invocation_short_name;
    const char *chosen = getenv("CHOSEN_PID");
    if (chosen && (!strcmp(name, "nvcc") || !strcmp(name, "cudafe++") || !strcmp(name, "cicc")))
        return (pid_t)strtol(chosen, NULL, 10);
    return (pid_t)syscall(SYS_getpid);
}
