/* Preloaded into the daemon, to count its calls that name a path below $COUNTED: each call adds a
 * byte to the file $COUNT. On NFS or Lustre, each such call may be a round trip to the server.
 * With $DELAY in place of $COUNT, each call takes that many milliseconds instead. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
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
    const char *delay = getenv("DELAY");
    if (!below || strncmp(path, below, strlen(below)) != 0)
        return path;
    if (delay)
        usleep(1000 * (useconds_t)strtoul(delay, NULL, 10));
    if (!file)
        return path;
    int fd = openat(AT_FDCWD, file, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (write(fd, "", 1) != 1)
        abort();
    close(fd);
    return path;
}

/* Counts a call about a name in the open `directory`. */
static int count_in(int directory)
{
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    if (readlink(link, path, sizeof path - 1) > 0)
        count(path);
    return directory;
}

/* The daemon's code has the names with 64 where a library asks for large files. */
#define OPEN_HOOK(name, directory, counted_path, ...)        \
    HOOK(int, name, __VA_ARGS__, int flags, ...)             \
    {                                                        \
        va_list rest;                                        \
        va_start(rest, flags);                               \
        int mode = 0;                                        \
        if (flags & O_CREAT)                                 \
            mode = va_arg(rest, int);                        \
        va_end(rest);                                        \
        return openat(directory, counted_path, flags, mode); \
    }
OPEN_HOOK(open, AT_FDCWD, count(path), const char *path)
OPEN_HOOK(open64, AT_FDCWD, count(path), const char *path)
OPEN_HOOK(openat64, count_in(directory), path, int directory, const char *path)

HOOK(int, stat64, const char *path, struct stat *status)
{
    return fstatat(AT_FDCWD, count(path), status, 0);
}

HOOK(int, fstatat64, int directory, const char *path, struct stat *status, int flags)
{
    return fstatat(count_in(directory), path, status, flags);
}

HOOK(int, scandirat64, int directory, const char *path, struct dirent ***names,
     int (*filter)(const struct dirent *),
     int (*compare)(const struct dirent **, const struct dirent **))
{
    return scandirat(count_in(directory), path, names, filter, compare);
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
