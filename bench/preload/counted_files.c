/* Preloaded into the daemon, to count its calls that name a path below $COUNTED: each call adds a
 * byte to the file $COUNT. On NFS or Lustre, each such call may be a round trip to the server. */
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HOOK(type, name, ...)                                                               \
    __attribute__((visibility("default"))) type counted_##name(__VA_ARGS__) __asm__(#name); \
    type counted_##name(__VA_ARGS__)

static const char *count(const char *path)
{
    const char *below = getenv("COUNTED");
    const char *file = getenv("COUNT");
    if (!below || !file || strncmp(path, below, strlen(below)) != 0)
        return path;
    int fd = openat(AT_FDCWD, file, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (write(fd, "", 1) != 1)
        abort();
    close(fd);
    return path;
}

HOOK(int, open, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int mode = 0;
    if (flags & O_CREAT)
        mode = va_arg(rest, int);
    va_end(rest);
    return openat(AT_FDCWD, count(path), flags, mode);
}

HOOK(DIR *, opendir, const char *path)
{
    int fd = openat(AT_FDCWD, count(path), O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    return fdopendir(fd);
}

HOOK(int, stat, const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, count(path), status, 0);
}

HOOK(int, mkdir, const char *path, mode_t mode)
{
    return mkdirat(AT_FDCWD, count(path), mode);
}

HOOK(int, rename, const char *from, const char *to)
{
    return renameat(AT_FDCWD, count(from), AT_FDCWD, to);
}

HOOK(int, unlink, const char *path)
{
    return unlinkat(AT_FDCWD, count(path), 0);
}

HOOK(int, rmdir, const char *path)
{
    return unlinkat(AT_FDCWD, count(path), AT_REMOVEDIR);
}
