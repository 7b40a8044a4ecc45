#include "server/worker/trace/preload/pause_in_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/worker/trace/hooks/files.h"
#include "server/worker/trace/hooks/hook.h"

static struct {
    const char *input;
    off_t cut;
    const char *(*pause)(void); /* NULL after the pause */
} plan;

/* A stream's cookie is its descriptor. */
static int descriptor_of(void *cookie)
{
    return (int)(intptr_t)cookie;
}

static void pause_once(void)
{
    const char *(*pause)(void) = plan.pause;
    plan.pause = NULL;
    files_substitute_stream(NULL, NULL);
    if (pause)
        pause();
}

static ssize_t read_stream(void *cookie, char *bytes, size_t size)
{
    if (plan.pause) {
        off_t left = plan.cut - lseek(descriptor_of(cookie), 0, SEEK_CUR);
        if (left <= 0)
            pause_once();
        else if (size > (size_t)left)
            size = (size_t)left;
    }
    return read(descriptor_of(cookie), bytes, size);
}

static int seek_stream(void *cookie, off64_t *offset, int whence)
{
    if (whence == SEEK_END) /* the file's size depends on the rest of the input */
        pause_once();
    *offset = lseek(descriptor_of(cookie), *offset, whence);
    if (*offset < 0)
        return -1;
    return 0;
}

static int close_stream(void *cookie)
{
    return close(descriptor_of(cookie));
}

static FILE *open_stream(void)
{
    long fd = real_syscall(SYS_openat, AT_FDCWD, plan.input, O_RDONLY);
    if (fd < 0)
        return NULL;
    void *cookie = (void *)fd; // NOLINT(performance-no-int-to-ptr)
    FILE *stream = fopencookie(
        cookie, "r", (cookie_io_functions_t){read_stream, NULL, seek_stream, close_stream});
    /* Such a stream takes a lock for each byte, even in a process with a single thread. */
    if (stream)
        __fsetlocking(stream, FSETLOCKING_BYCALLER);
    else
        close((int)fd);
    return stream;
}

void pause_in_stream(const char *input, size_t cut, const char *(*pause)(void))
{
    plan.input = input;
    plan.cut = (off_t)cut;
    plan.pause = pause;
    files_substitute_stream(input, open_stream);
}
