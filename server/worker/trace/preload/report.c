#include "server/worker/trace/preload/report.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/files.h"
#include "server/worker/trace/hooks/hook.h"

static unsigned step_number;
static bool step_is_before_cut;
static bool is_muted;

void report_abandon(void)
{
    for (;;)
        real_syscall(SYS_kill, real_syscall(SYS_getpid), SIGKILL);
}

void report_as_step(unsigned number, bool is_before_cut)
{
    step_number = number;
    step_is_before_cut = is_before_cut;
}

bool report_is_from_step(void)
{
    return step_number != 0;
}

void report_mute(bool muted)
{
    is_muted = muted;
}

bool report_is_muted(void)
{
    return is_muted;
}

void report_with_contents(struct event event, const char *text, const void *contents)
{
    if (is_muted)
        return;
    int cause = errno;
    event.step = step_number;
    event.is_before_cut = step_is_before_cut;
    event.pid = (pid_t)real_syscall(SYS_getpid);
    event.text_size = strlen(text) + 1;
    struct iovec parts[] = {{&event, sizeof event},
                            {(void *)text, event.text_size},
                            {(void *)contents, event.contents_size}};
    if (writev(EVENTS_FD, parts, COUNT_OF(parts)) !=
        (ssize_t)(sizeof event + event.text_size + event.contents_size))
        kill(0, SIGKILL);
    errno = cause;
}

void report(struct event event, const char *text)
{
    report_with_contents(event, text, NULL);
}

mode_t report_path(enum event_kind kind, const char *path)
{
    int cause = errno;
    struct event event = {.kind = kind};
    if (real_syscall(SYS_newfstatat, AT_FDCWD, path, &event.status, 0) != 0)
        event.cause = errno;
    report(event, path);
    errno = cause;
    if (event.cause)
        return 0;
    return event.status.st_mode;
}

bool program_is(const char *name)
{
    char path[PATH_MAX];
    int cause = errno;
    long length = real_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path);
    errno = cause;
    if (length <= 0)
        return false;
    struct span own = path_base((struct span){path, (size_t)length});
    struct span wanted = span_of(name);
    if (wanted.size && name[wanted.size - 1] == '*')
        return span_starts(own, (struct span){name, wanted.size - 1});
    return span_equal(own, wanted);
}

char *variable_in(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}
