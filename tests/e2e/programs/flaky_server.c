/* Preloaded into a daemon, to imitate a file server that fails or hangs.
 *
 * While the file $FAULT exists, every read and write of a file below $FAULT_UNDER fails with the
 * errno that $FAULT contains. With "once" after the number, $FAULT is removed at the first failure.
 * If $FAULT contains "hang", reads and writes block until $FAULT is removed. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool fails(int fd)
{
    const char *under = getenv("FAULT_UNDER");
    const char *order = getenv("FAULT");
    char link[32];
    char path[PATH_MAX] = "";
    char text[32] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (!under || !order || readlink(link, path, sizeof path - 1) < 0 ||
        strncmp(path, under, strlen(under)) != 0)
        return false;
    int orders = open(order, O_RDONLY | O_CLOEXEC);
    if (orders < 0)
        return false;
    syscall(SYS_read, orders, text, sizeof text - 1);
    close(orders);
    if (strstr(text, "hang")) {
        while (access(order, F_OK) == 0)
            usleep(10000);
        return false;
    }
    if (strstr(text, "once"))
        unlink(order);
    errno = (int)strtol(text, NULL, 10);
    return true;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
    return fails(fd) ? -1 : syscall(SYS_read, fd, buf, nbytes);
}

ssize_t pread64(int fd, void *buf, size_t nbytes, off64_t offset)
{
    return fails(fd) ? -1 : syscall(SYS_pread64, fd, buf, nbytes, offset);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    return fails(fd) ? -1 : syscall(SYS_write, fd, buf, n);
}
