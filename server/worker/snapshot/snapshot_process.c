#include "server/worker/snapshot/snapshot_process.h"

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"
#include "server/worker/snapshot/job_files.h"
#include "server/worker/snapshot/report.h"
#include "server/worker/trace/trace.h"

static char *snapshot_directory; /* of the latest snapshot */
static pid_t last_snapshot;      /* positive only in the job that forked the snapshot */
static bool has_copy;

static void become_snapshot(int control)
{
    if (dup2(control, WORKER_CONTROL_FD) < 0 || close(control) != 0 || !trace_settle() ||
        !report_paused())
        snapshot_process_exit();
}

bool snapshot_process_fork(const char *work_directory, const char *temporary, int control)
{
    static unsigned count;
    /* The snapshot gets the original files, because the compiler has remembered their inodes. */
    snapshot_directory = xformat("%s/snapshot-%d-%u", work_directory, getpid(), ++count);
    if (temporary && rename(temporary, snapshot_directory) != 0) {
        close(control);
        return false;
    }
    prefault_begin();
    heap_prepare_fork();
    last_snapshot = fork();
    if (last_snapshot == 0) {
        become_snapshot(control);
        return true;
    }
    close(control);
    heap_renew();
    if (temporary) {
        snapshot_process_copy_files(temporary);
        snapshot_process_require_copy();
    }
    return false;
}

void snapshot_process_exit(void)
{
    directory_remove(snapshot_directory);
    _exit(EXIT_SUCCESS);
}

void snapshot_process_copy_files(const char *temporary)
{
    assert(snapshot_directory);
    has_copy = job_files_copy(snapshot_directory, temporary);
}

void snapshot_process_require_copy(void)
{
    if (!has_copy)
        report_obstacle(OBSTACLE_STALE, 0, NULL, "the compiler's own files cannot be copied");
}

void snapshot_process_wake_last(void)
{
    if (last_snapshot > 0)
        kill(last_snapshot, SIGCHLD);
}
