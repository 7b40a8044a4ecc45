/* nvcc puts its process id in the names of its temporary files, and its front ends put theirs in
 * the module id. Both reach the output. With a stand-in for the id, one request always gives the
 * same bytes, so WARMJIT_VERIFY can compare them. The stand-in is above any real process id, so no
 * signal that is sent to it arrives. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "protocol/request.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/report.h"

HOOK(pid_t, getpid, (void))
{
    if (program_is("nvcc") || program_is("cudafe++") || program_is("cicc"))
        return (pid_t)strtol(STAND_IN_PID, NULL, 10);
    return (pid_t)real_syscall(SYS_getpid);
}
