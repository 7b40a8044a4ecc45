#include "server/worker/worker.h"

#include <stdio.h>

#include "server/worker/compilers/printed.h"
#include "server/worker/tools/tools.h"

bool worker_run(const struct worker *worker, struct compile_plan plan, struct result *result,
                struct error *error)
{
    plan.temporary = worker->temporary;
    printed_capture(plan.temporary);
    *result = (struct result){0};
    const struct tool_host host = {worker->backend, worker->info.title, worker->work_directory,
                                   worker->memory, worker->serves_cache};
    bool answered;
    if (plan.request->links)
        answered = worker->backend->link(&plan, result, error);
    else if (plan.request->toolchain.compiler->takes_tools)
        answered = tools_compile(&host, &plan, result, error);
    else
        answered = worker->backend->compile(&plan, result, error);
    fflush(NULL);
    result->printed = printed_read(plan.temporary, &(struct buffer){0});
    return answered;
}
