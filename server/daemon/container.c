#include "server/daemon/container.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/files.h"
#include "common/process.h"
#include "protocol/worker.h"
#include "server/base/task.h"
#include "server/daemon/config.h"

static struct {
    struct task task;
    bool is_scanning;
    bool empty;
    long resident; /* the process that was last found, and is tried first; or 0 */
} container;

/* Whether the process is in the daemon's mount namespace, and is not part of warmjit. */
static bool is_resident(long pid)
{
    char path[PATH_MAX];
    struct stat mounts;
    path_format(path, "/proc/%ld/ns/mnt", pid);
    if (pid <= 0 || stat(path, &mounts) != 0 || mounts.st_ino != config.places.files.mounts)
        return false;
    return !process_is_named((pid_t)pid, "warmjitd") &&
           !process_is_named((pid_t)pid, WORKER_PROGRAM);
}

static void scan_processes(struct task *task)
{
    (void)task;
    if (is_resident(container.resident))
        return;
    DIR *processes = opendir("/proc");
    if (!processes)
        return;
    container.resident = 0;
    for (const struct dirent *entry; !container.resident && (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10);
        if (is_resident(pid))
            container.resident = pid;
    }
    closedir(processes);
}

static void on_scanned(struct task *task)
{
    (void)task;
    container.is_scanning = false;
    container.empty = !container.resident;
}

bool container_seems_empty(void)
{
    if (!container.is_scanning) {
        container.is_scanning = true;
        task_on_pool(&container.task, scan_processes, on_scanned);
    }
    return container.empty;
}
