/* The tracer's implementation of the two hook functions in temporary.h. A directory of the job's
 * is shown to the traced programs as SCRATCH_ROOT, so that whatever the programs derive from the
 * directory's name is the same in every job. */
#include <unistd.h>

#include "common/files.h"
#include "protocol/request.h"
#include "server/worker/trace/preload/file_locks.h"
#include "server/worker/trace/preload/outputs.h"
#include "server/worker/trace/preload/report.h"

const char *temporary_redirect(const char *path)
{
    static _Thread_local char moved[PATH_MAX];
    path =
        file_locks_await(outputs_redirect(path)); /* every hook comes here before it uses a path */
    if (!path || !path_is_under(span_of(path), span_of(SCRATCH_ROOT)))
        return path;
    const char *real = variable_in(environ, TRACED_SCRATCH_VARIABLE);
    const char *rest = path + strlen(SCRATCH_ROOT);
    if (!real || strlen(real) + strlen(rest) >= sizeof moved)
        return path;
    strcpy(stpcpy(moved, real), rest);
    return moved;
}

/* The directory's real path ends with SCRATCH_ROOT, so only the start of `path` has to be
 * removed. */
char *temporary_disguise(char *path)
{
    const char *real = variable_in(environ, TRACED_SCRATCH_VARIABLE);
    if (path && real && path_is_under(span_of(path), span_of(real))) {
        const char *rest = path + strlen(real) - strlen(SCRATCH_ROOT);
        memmove(path, rest, strlen(rest) + 1);
    }
    return path;
}
