#include "server/worker/paused.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "protocol/channel.h"
#include "server/base/alloc.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"
#include "server/worker/snapshot/job_files.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/supervisor.h"
#include "server/worker/trace/trace.h"

static pid_t last_left;

static bool announce(void)
{
    struct writer writer = {0};
    struct error error;
    frame_begin(&writer, "paused", 0);
    put_int(put_key(&writer, "pid"), getpid());
    return channel_send(&(struct channel){.fd = WORKER_CONTROL_FD}, &writer, NEVER, &error);
}

/* Returns only in a job. */
static void serve(struct worker *worker, int control, const char *directory)
{
    bool serves = dup2(control, WORKER_CONTROL_FD) >= 0 && close(control) == 0;
    if (serves && trace_settle() && announce() && supervise(worker))
        return;
    directory_remove(directory);
    _exit(EXIT_SUCCESS);
}

/* The snapshot keeps the files themselves, since the compiler knows their inodes. */
bool paused_fork(struct worker *worker, int control)
{
    static unsigned count;
    char *directory = xformat("%s/snapshot-%d-%u", worker->work_directory, getpid(), ++count);
    if (rename(worker->temporary, directory) != 0) {
        close(control);
        return false;
    }
    prefault_begin();
    pid_t pid = fork();
    if (pid == 0) {
        serve(worker, control, directory);
    } else {
        close(control);
        heap_renew();
    }
    last_left = pid > 0 ? pid : 0;
    bool copied = job_files_copy(directory, worker->temporary);
    if (pid == 0)
        supervisor_await_job(worker);
    if (!copied)
        report_obstacle(OBSTACLE_STALE, 0, NULL, "the compiler's own files cannot be copied");
    return pid == 0;
}

void paused_wake(void)
{
    if (last_left)
        kill(last_left, SIGCHLD);
}
