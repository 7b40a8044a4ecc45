/* The tracer's implementation of calls.h: each call that a hook reports becomes an event for the
 * job. writes.c has trace_permits_write(). */
#include "server/worker/trace/calls.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/manifest/path_state.h"
#include "server/worker/trace/hooks/file_overlay.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/report.h"

static bool is_temporary(const char *path)
{
    return path_is_under(span_of(path), span_of(TEMPORARY_ALIAS));
}

/* Most of what a program reads is its own temporary files, which never enter the manifest. */
static bool is_worth_reporting(const char *path)
{
    return path && *path && (!is_temporary(path) || report_is_from_step());
}

/* The job reads each file a moment after the program did. A file that was written very recently
 * could change in between and keep its timestamps, so the event carries the contents of such a
 * file. */
static bool is_young(const struct stat *status)
{
    int64_t now = clock_wall();
    return S_ISREG(status->st_mode) && status->st_size &&
           (clock_nanoseconds(status->st_ctim) > now - SETTLING_TIME ||
            clock_nanoseconds(status->st_mtim) > now - SETTLING_TIME);
}

void trace_opened(const char *path, int fd, bool writing)
{
    /* The caller's file of that name has other contents. */
    if (!writing && path && path_is_under(span_of(path), span_of(REDIRECTED_DIRECTORY)))
        report((struct event){.kind = EVENT_UNTRACEABLE}, "the compiler reads one of its outputs");
    /* trace_permits_write() has judged a write already. */
    if (writing || !is_worth_reporting(path))
        return;
    int cause = errno;
    struct event event = {.kind = EVENT_READ};
    void *contents = NULL;
    if (fd < 0 || real_syscall(SYS_newfstatat, fd, "", &event.status, AT_EMPTY_PATH) != 0) {
        event.cause = errno;
    } else if (is_young(&event.status) && !is_temporary(path)) {
        event.contents_size = (size_t)event.status.st_size;
        contents = mmap(NULL, event.contents_size, PROT_READ, MAP_PRIVATE, fd, 0);
    }
    report_with_contents(event, path, contents);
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
        report_with_contents((struct event){.kind = EVENT_RESOLVED, .contents_size = strlen(real)},
                             path, real);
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
    return report_is_muted();
}

/* No overlay applies to a child program. */
int file_overlay_apply(const char *path, int fd)
{
    (void)path;
    return fd;
}
