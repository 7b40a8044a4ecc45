#include "server/runners/library.h"

#include "server/runners/worker_run.h"

static struct run *new_run(struct run_request *request, const struct keyed_request *keyed,
                           const struct load *load)
{
    struct worker_run *run = NEW(struct worker_run);
    worker_run_init(run, request, keyed, load);
    return &run->run;
}

const struct runner_ops library_runner_ops = {
    .takes_slot = true,
    .identify = toolchain_identify,
    .prepare = worker_run_prepare,
    .is_ready = worker_run_is_ready,
    .new_run = new_run,
    .start = worker_run_start,
    .poll = worker_run_poll,
    .kill = worker_run_kill,
    .stored = worker_run_stored,
    .free_run = worker_run_free,
};
