#include "server/worker/worker.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/alloc.h"
#include "server/worker/tools/tools.h"

struct span job_printed(const char *temporary, struct buffer *text)
{
    char path[PATH_MAX];
    if (temporary && path_format(path, "%s/printed", temporary))
        file_read(path, text);
    return xspan(text);
}

bool worker_run(const struct worker *worker, struct compile_plan plan, struct result *result,
                struct error *error)
{
    char path[PATH_MAX];
    plan.temporary = worker->temporary;
    int fd = plan.temporary && path_format(path, "%s/printed", plan.temporary)
                 ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600)
                 : -1;
    if (fd >= 0) {
        dup2(fd, STDOUT_FILENO);
        dup2(fd, STDERR_FILENO);
        close(fd);
    }
    *result = (struct result){0};
    bool answered = plan.request->links ? worker->backend->link(&plan, result, error)
                                        : tools_compile(worker, &plan, result, error);
    fflush(NULL);
    result->printed = job_printed(plan.temporary, &(struct buffer){0});
    return answered;
}
