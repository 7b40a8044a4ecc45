#include "server/daemon/container.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/files.h"
#include "protocol/worker.h"
#include "server/base/task.h"
#include "server/daemon/config.h"

static struct {
    struct task task;
    bool looking;
    bool empty;
    long resident; /* the process that was last found, and is tried first; or 0 */
} container;

static bool is_resident(long pid)
{
    char path[PATH_MAX];
    struct stat mounts;
    path_format(path, "/proc/%ld/ns/mnt", pid);
    if (pid <= 0 || stat(path, &mounts) != 0 || mounts.st_ino != config.places.files.mounts)
        return false;
    struct buffer name = {0};
    path_format(path, "/proc/%ld/comm", pid);
    bool other = file_read(path, &name) && !span_is(buffer_span(&name), "warmjitd\n") &&
                 !span_is(buffer_span(&name), WORKER_PROGRAM "\n");
    buffer_free(&name);
    return other;
}

static void look(struct task *task)
{
    (void)task;
    DIR *processes = is_resident(container.resident) ? NULL : opendir("/proc");
    if (!processes)
        return;
    container.resident = 0;
    for (const struct dirent *entry; !container.resident && (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10);
        container.resident = is_resident(pid) ? pid : 0;
    }
    closedir(processes);
}

static void on_looked(struct task *task)
{
    (void)task;
    container.looking = false;
    container.empty = !container.resident;
}

bool container_seems_empty(void)
{
    if (!container.looking) {
        container.looking = true;
        task_on_pool(&container.task, look, on_looked);
    }
    return container.empty;
}
