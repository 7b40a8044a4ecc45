/* Also has the tracer's side of trace.h and file_overlay.h, which the hooks call. */
#include "server/worker/trace/preload/report.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/worker/trace/hooks/file_overlay.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/trace.h"

static void send_event(struct event event, const char *text, const void *contents)
{
    int cause = errno;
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
    send_event(event, text, NULL);
}

mode_t report_path(enum event_kind kind, const char *path)
{
    int cause = errno;
    struct event event = {.kind = kind};
    if (real_syscall(SYS_newfstatat, AT_FDCWD, path, &event.status, 0) != 0)
        event.cause = errno;
    report(event, path);
    errno = cause;
    return event.cause ? 0 : event.status.st_mode;
}

bool program_is(const char *name)
{
    char path[PATH_MAX];
    int cause = errno;
    long length = real_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path);
    errno = cause;
    return length > 0 && span_is(path_base((struct span){path, (size_t)length}), name);
}

char *variable_in(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

/* Most of what a program reads is its own temporary files. */
static bool is_worth_reporting(const char *path)
{
    return path && *path && !path_is_under(span_of(path), span_of(TEMPORARY_ALIAS));
}

/* The job reads each file a moment later, when one like this may differ and not show it. */
static bool is_young(const struct stat *status)
{
    int64_t now = clock_wall();
    return S_ISREG(status->st_mode) && status->st_size &&
           (clock_nanoseconds(status->st_ctim) > now - SETTLING_TIME ||
            clock_nanoseconds(status->st_mtim) > now - SETTLING_TIME);
}

void trace_opened(const char *path, int fd, bool writing)
{
    /* trace_permits_write() has judged a write already. */
    if (writing || !is_worth_reporting(path))
        return;
    int cause = errno;
    struct event event = {.kind = EVENT_READ};
    void *contents = NULL;
    if (fd < 0 || real_syscall(SYS_newfstatat, fd, "", &event.status, AT_EMPTY_PATH) != 0) {
        event.cause = errno;
    } else if (is_young(&event.status)) {
        event.contents_size = (size_t)event.status.st_size;
        contents = mmap(NULL, event.contents_size, PROT_READ, MAP_PRIVATE, fd, 0);
    }
    send_event(event, path, contents);
    if (contents)
        munmap(contents, event.contents_size);
    errno = cause;
}

void trace_examined(const char *path, const struct stat *status)
{
    if (!is_worth_reporting(path))
        return;
    if (status)
        report((struct event){.kind = EVENT_EXAMINED, .status = *status}, path);
    else
        report((struct event){.kind = EVENT_EXAMINED, .cause = errno}, path);
}

void trace_touched(const char *path)
{
    if (is_worth_reporting(path))
        report_path(EVENT_EXAMINED, path);
}

void trace_resolved(const char *path, const char *real)
{
    if (is_worth_reporting(path))
        send_event((struct event){.kind = EVENT_RESOLVED, .contents_size = strlen(real)}, path,
                   real);
}

void trace_clock_read(const void *caller)
{
    (void)caller;
    report((struct event){.kind = EVENT_CLOCK}, "");
}

void trace_untraceable(const char *function, const void *caller)
{
    char reason[256];
    (void)caller;
    snprintf(reason, sizeof reason, "%s calls %s, which cannot be traced",
             program_invocation_short_name, function);
    report((struct event){.kind = EVENT_UNTRACEABLE}, reason);
}

bool trace_is_calling(void)
{
    return false;
}

int file_overlay_apply(const char *path, int fd)
{
    (void)path;
    return fd;
}
