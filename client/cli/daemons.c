#include "client/cli/daemons.h"

#include <poll.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/lib/admin_call.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/syscalls.h"

/* Waits up to ten seconds for a process to exit. A daemon closes its socket a moment earlier. */
static void wait_for_exit(int pid)
{
    struct pollfd process = {(int)syscall(SYSCALL_PIDFD_OPEN, pid, 0), POLLIN, 0};
    if (process.fd >= 0) {
        poll(&process, 1, deadline_timeout(clock_now() + 10 * SECOND));
        close(process.fd);
    }
}

glob_t daemons_find_sockets(const struct places *places)
{
    char pattern[PATH_MAX];
    glob_t sockets = {0};
    path_format(pattern, "%s*.sock", places->host_stem);
    glob(pattern, 0, NULL, &sockets);
    return sockets;
}

int daemons_stop(const char *socket)
{
    struct admin_call call;
    struct error error;
    int status = EXIT_DONE;
    bool answered;
    if (socket)
        answered = admin_call_at(&call, socket, "stop", &error);
    else
        answered = admin_call_simple(&call, "stop", false, &error);
    if (!answered && !daemon_is_gone(&error))
        status = complain_of(&error);
    else if (call.pid)
        wait_for_exit(call.pid);
    admin_call_end(&call);
    return status;
}
