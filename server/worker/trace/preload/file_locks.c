#include "server/worker/trace/preload/file_locks.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>

#include "common/paths.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/report.h"

static enum lock_manner own_manner;

void file_locks_set_manner(enum lock_manner manner)
{
    own_manner = manner;
}

/* Opens the file whose path is `path` and then `ending`, and leaves that path in `joined`. */
static int open_companion(char joined[PATH_MAX], const char *path, const char *ending)
{
    errno = ENOENT;
    if (strlen(path) + strlen(ending) >= PATH_MAX)
        return -1;
    strcpy(stpcpy(joined, path), ending);
    return (int)real_syscall(SYS_openat, AT_FDCWD, joined, O_RDONLY | O_CLOEXEC);
}

static void wait_for_lock(const char *path)
{
    char lock[PATH_MAX];
    int fd = open_companion(lock, path, STEP_LOCK_ENDING);
    bool has_waited = errno == ENOENT;
    if (fd >= 0) {
        has_waited = TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)) == 0;
        close(fd);
    }
    if (!has_waited)
        report((struct event){.kind = EVENT_UNTRACEABLE}, "a step cannot wait for another's file");
}

const char *file_locks_await(const char *path)
{
    static _Thread_local char guess[PATH_MAX];
    if (own_manner == LOCKS_IGNORE || path == guess || report_is_muted() ||
        !path_is_under(span_of(path), span_of(TEMPORARY_ALIAS)) ||
        !variable_in(environ, TRACED_STEPS_VARIABLE))
        return path;
    int cause = errno;
    int fd = -1;
    if (own_manner == LOCKS_GUESS)
        fd = open_companion(guess, path, STEP_GUESS_ENDING);
    if (fd >= 0) {
        close(fd);
        path = guess;
    } else {
        wait_for_lock(path);
    }
    errno = cause;
    return path;
}
