#include "server/worker/trace/preload/file_locks.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include "common/paths.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/report.h"
#include "server/worker/trace/program/step_link.h"

static bool is_ignored;

void file_locks_ignore(bool ignored)
{
    is_ignored = ignored;
}

void file_locks_await(const char *path)
{
    if (is_ignored || report_is_muted() ||
        !path_is_under(span_of(path), span_of(TEMPORARY_ALIAS)) ||
        !variable_in(environ, TRACED_STEPS_VARIABLE))
        return;
    char lock[PATH_MAX];
    if (strlen(path) + sizeof STEP_LOCK_ENDING > sizeof lock)
        return;
    strcpy(stpcpy(lock, path), STEP_LOCK_ENDING);
    int cause = errno;
    int fd = (int)real_syscall(SYS_openat, AT_FDCWD, lock, O_RDONLY | O_CLOEXEC);
    bool has_waited = errno == ENOENT;
    if (fd >= 0) {
        has_waited = TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)) == 0;
        close(fd);
    }
    if (!has_waited)
        report((struct event){.kind = EVENT_UNTRACEABLE}, "a step cannot wait for another's file");
    errno = cause;
}
