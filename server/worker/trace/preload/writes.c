/* Keeps a traced process from changing anything outside the job's own directory. A compile that
 * tries is handed back, and the caller's own run of the program then makes the change, exactly
 * once. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"
#include "server/worker/trace/calls.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/file_locks.h"
#include "server/worker/trace/preload/outputs.h"
#include "server/worker/trace/preload/report.h"

static bool is_under_variable(struct span path, const char *variable)
{
    const char *directory = variable_in(environ, variable);
    return directory && path_is_under(path, span_of(directory));
}

/* The scratch directory lies inside the job's directory, but is excluded, because it stands for
 * a directory of the caller's. */
static bool is_in_own_directory(struct span path)
{
    if (span_contains(path, "/../") || is_under_variable(path, TRACED_SCRATCH_VARIABLE))
        return false;
    return path_is_under(path, span_of(TEMPORARY_ALIAS)) ||
           is_under_variable(path, TRACED_DIRECTORY_VARIABLE);
}

bool trace_permits_write(const char *path)
{
    struct span name = span_of(path);
    if (report_is_muted())
        return true;
    if (path && is_in_own_directory(name)) {
        path = file_locks_await(path); /* a write where there is a guess spoils the guess */
        if (report_is_from_step())
            report((struct event){.kind = EVENT_WRITTEN}, path);
        return true;
    }
    /* bash opens /dev/tty whenever it starts. */
    if (!path || span_is(name, "/dev/null") || span_is(name, "/dev/tty"))
        return true;
    char reason[PATH_MAX];
    snprintf(reason, sizeof reason, "the compiler writes %s", path);
    report((struct event){.kind = EVENT_UNTRACEABLE, .cause = EROFS}, reason);
    errno = EROFS;
    return false;
}

HOOK(int, unlinkat, (int directory, const char *path, int flags))
{
    if (directory == AT_FDCWD)
        path = outputs_redirect(path);
    if (!trace_permits_write(path))
        return -1;
    return (int)real_syscall(SYS_unlinkat, directory, path, flags);
}

/* nvcc's intermediate files stay for the job to read; see server/worker/compilers/nvcc_names.h. */
HOOK(int, unlink, (const char *path))
{
    struct span name = span_of(path);
    if (is_in_own_directory(name) && span_starts(path_base(name), span_of("tmpxft_")) &&
        program_is("nvcc"))
        return 0;
    return hook_unlinkat(AT_FDCWD, path, 0);
}

/* A linker makes its output executable. */
HOOK(int, chmod, (const char *path, mode_t mode))
{
    path = outputs_redirect(path);
    if (!trace_permits_write(path))
        return -1;
    return (int)real_syscall(SYS_fchmodat, AT_FDCWD, path, mode);
}

HOOK(int, remove, (const char *path))
{
    path = outputs_redirect(path);
    if (!trace_permits_write(path))
        return -1;
    return NEXT(remove)(path);
}
