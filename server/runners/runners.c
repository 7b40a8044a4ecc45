#include "server/runners/runners.h"

#include "server/runners/caller.h"
#include "server/runners/library.h"
#include "server/runners/memory_gate.h"
#include "server/runners/program.h"
#include "server/snapshot/self_test.h"
#include "server/snapshot/spot_check.h"

void runners_open(void (*progressed)(void), int64_t time_limit)
{
    attempts_open(progressed);
    caller_runner_open(time_limit);
}

const struct runner_ops *runner_for(const struct request *request)
{
    static const struct runner_ops *const runners[RUNNER_COUNT] = {
        [RUNNER_LIBRARY] = &library_runner_ops,
        [RUNNER_PROGRAM] = &program_runner_ops,
        [RUNNER_CALLER] = &caller_runner_ops,
    };
    return runners[request->toolchain.compiler->runner->id];
}

unsigned runners_cores_in_tests(void)
{
    return (unsigned)self_tests_running();
}

void runners_use_idle_core(const struct load *load)
{
    /* A spot check of nvcc is as large as any other compile. The gate is asked last, because the
     * gate reads dozens of files. */
    if (snapshot_policy_wants_spot_check(load) && memory_gate_admits())
        spot_checks_run();
}
