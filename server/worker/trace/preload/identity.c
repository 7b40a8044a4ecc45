/* A hook that gives nvcc a fixed process id. nvcc puts its process id in the names of temporary
 * files, and the front ends put theirs in the module id. Both reach the output. With a fixed id,
 * a request always gives the same bytes, which WARMJIT_VERIFY can then compare. The fixed id is
 * above any real process id, so a signal that is sent to that id reaches no process. */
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
