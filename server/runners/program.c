#include "server/runners/program.h"

#include "server/base/log.h"
#include "server/runners/memory_gate.h"
#include "server/runners/worker_run.h"

struct program_run {
    struct worker_run worker;
    struct gated_compile gated;
};

static bool lacks_memory(void)
{
    return !memory_gate_admits();
}

static void on_resized(struct attempt *attempt, uint64_t size)
{
    struct program_run *run = CONTAINER_OF(attempt, struct program_run, worker.compile.attempt);
    memory_gate_resize(&run->gated, size);
}

static struct run *new_run(struct run_request *request, const struct keyed_request *keyed,
                           const struct load *load)
{
    struct program_run *run = NEW(struct program_run);
    worker_run_init(&run->worker, request, keyed, load);
    run->worker.compile.attempt.resized = on_resized;
    memory_gate_enter(&run->gated);
    return &run->worker.run;
}

static bool start(struct run *run)
{
    memory_gate_start(&((struct program_run *)run)->gated);
    return worker_run_start(run);
}

static void poll_run(struct run *run, const struct load *load)
{
    struct program_run *program = (struct program_run *)run;
    if (!memory_gate_evicts(&program->gated)) {
        worker_run_poll(run, load);
        return;
    }
    log_line("%.*s: memory is short, so it waits for other compiles",
             SPAN_ARG(request_title(&program->worker.compile.keyed->request)));
    worker_run_requeue(&program->worker);
}

static void stored(struct run *run, const struct cached_result *cached)
{
    memory_gate_leave(&((struct program_run *)run)->gated);
    worker_run_stored(run, cached);
}

static void free_run(struct run *run)
{
    memory_gate_leave(&((struct program_run *)run)->gated);
    worker_run_free(run);
}

const struct runner_ops program_runner_ops = {
    .takes_slot = true,
    .identify = toolchain_identify,
    .prepare = worker_run_prepare,
    .is_ready = worker_run_is_ready,
    .lacks_memory = lacks_memory,
    .new_run = new_run,
    .start = start,
    .poll = poll_run,
    .kill = worker_run_kill,
    .stored = stored,
    .free_run = free_run,
};
