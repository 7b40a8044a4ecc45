#include "server/worker/job_process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/files.h"
#include "protocol/channel.h"
#include "protocol/worker.h"
#include "server/base/alloc.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"

static bool awaits_job;

char *job_process_directory(const struct worker *worker, pid_t pid)
{
    return xformat("%s/job-%d", worker->work_directory, pid);
}

char *job_process_spare_directory(const struct worker *worker, pid_t pid)
{
    return xformat("%s/spare-%d", worker->work_directory, pid);
}

/* If the node runs out of memory, the kernel should kill a compile and not a rank of the user's
 * program. */
static void volunteer_for_oom_killer(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        file_write_fd(fd, span_of("1000"));
        close(fd);
    }
}

/* The socket has to move, because a back end may take any higher descriptor for its own use. */
static void move_to_control_fd(int fd)
{
    if (fd != WORKER_CONTROL_FD && dup2(fd, WORKER_CONTROL_FD) >= 0)
        close(fd);
}

void job_process_begin(struct worker *worker, int fd, pid_t parent, bool is_spare)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) /* the parent died before the prctl() */
        _exit(EXIT_FAILURE);
    volunteer_for_oom_killer();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    heap_renew();
    if (is_spare)
        worker->temporary = job_process_spare_directory(worker, getpid());
    else
        worker->temporary = job_process_directory(worker, getpid());
    awaits_job = is_spare;
    move_to_control_fd(fd);
}

bool job_process_is_spare(void)
{
    return awaits_job;
}

void job_process_await_job(struct worker *worker)
{
    if (!awaits_job)
        return;
    prefault_until(WORKER_CONTROL_FD);
    int fd = descriptor_receive(WORKER_CONTROL_FD);
    if (fd < 0)
        _exit(EXIT_SUCCESS);
    move_to_control_fd(fd);
    /* Only a snapshot's spare has created its directory by now. */
    const char *spare_directory = worker->temporary;
    worker->temporary = job_process_directory(worker, getpid());
    if (rename(spare_directory, worker->temporary) != 0 && errno != ENOENT)
        _exit(EXIT_FAILURE);
}
