/* warmjit-worker: loads a single compiler, warms the compiler up, and forks a child for each
 * job. So a crash or a leak in the compiler costs only that job.
 *
 * startup.c loads the compiler, supervisor.c is the loop that forks, and job.c is what each
 * child does. protocol/worker.h describes the frames that pass between the worker and its owner. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "common/process.h"
#include "protocol/program_rehearsal.h"
#include "protocol/worker.h"
#include "server/worker/job.h"
#include "server/worker/job_process.h"
#include "server/worker/memory/heap.h"
#include "server/worker/memory/prefault.h"
#include "server/worker/startup.h"
#include "server/worker/supervisor.h"
#include "server/worker/trace/program/rehearsal.h"

int main(int argc, char **argv)
{
    bool rehearses = argc == 2 && strcmp(argv[1], REHEARSE_ARGUMENT) == 0;
    struct stat control;
    if ((argc > 1 && !rehearses) || fstat(WORKER_CONTROL_FD, &control) != 0 ||
        !S_ISSOCK(control.st_mode)) {
        fputs("warmjit-worker is started by warmjitd and libwarmjit, not by hand\n", stderr);
        return 2;
    }
    process_close_from(WORKER_CONTROL_FD + 1);
    process_reset_signals();
    /* A batch system sends these signals to every process of a batch job. The daemon gets them too,
     * and decides which compiles to finish first. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);

    struct worker worker = {0};
    /* A snapshot outlives the job that forked it, and then becomes this process's child. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    heap_open();
    if (rehearses)
        _exit(rehearsal_serve());
    prefault_begin();
    int status = EXIT_SUCCESS;
    if (!startup_run(&worker)) {
        status = EXIT_FAILURE;
    } else if (supervise(&worker)) {
        job_process_await_job(&worker);
        job_serve(&worker);
    }
    if (worker.work_directory)
        directory_remove(worker.work_directory);
    /* exit() would run the compiler's destructors, which are slow and do nothing of value. */
    _exit(status);
}
