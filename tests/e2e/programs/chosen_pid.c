/* Preloaded into a direct run of nvcc, so that the names which it makes from process ids are those
 * of another run: nvcc and its front ends are told that their id is $CHOSEN_PID. */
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
