/* libc's file functions, hooked. Each does the real work and tells trace.c. Most go straight to the
 * kernel: __xstat and its kin, which older binaries import, can no longer be looked up in a new
 * glibc. */
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"
#include "server/worker/hooks/hook.h"
#include "server/worker/hooks/stand_in.h"
#include "server/worker/trace.h"

_Static_assert(sizeof(off_t) == 8 && sizeof(long) == 8, "stat and stat64 must be one struct");

/* Spells a path that is relative to a descriptor as one that is not. Keeps errno. */
static const char *spell(int directory, const char *path, char room[PATH_MAX])
{
    if (directory == AT_FDCWD || !path || !path[0] || path[0] == '/')
        return path;
    int cause = errno;
    char link[32];
    char base[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    syscall(SYS_readlinkat, AT_FDCWD, link, base, sizeof base - 1);
    path_format(room, "%s/%s", base, path);
    errno = cause;
    return room;
}

static int open_traced(int directory, const char *path, int flags, va_list *rest)
{
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    int fd = (int)syscall(SYS_openat, directory, path, flags, creates ? va_arg(*rest, int) : 0);
    char room[PATH_MAX];
    /* An open may fail for the sake of a flag alone, which says little about the path. */
    if ((flags & O_PATH) || (fd < 0 && !creates && (flags & (O_DIRECTORY | O_NOFOLLOW)))) {
        trace_touched(spell(directory, path, room));
        return fd;
    }
    bool writes = creates || (flags & O_ACCMODE) != O_RDONLY;
    path = spell(directory, path, room);
    trace_opened(path, fd, writes);
    return fd < 0 || writes ? fd : stand_in_for(path, fd);
}

HOOK(int, open, (const char *path, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_traced(AT_FDCWD, path, flags, &rest);
    va_end(rest);
    return fd;
}

HOOK(int, openat, (int directory, const char *path, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    int fd = open_traced(directory, path, flags, &rest);
    va_end(rest);
    return fd;
}

HOOK(FILE *, fopen, (const char *path, const char *mode))
{
    FILE *file = NEXT(fopen)(path, mode);
    trace_opened(path, file ? fileno(file) : -1, mode[0] != 'r' || strchr(mode, '+'));
    return file;
}

HOOK(DIR *, opendir, (const char *path))
{
    DIR *directory = NEXT(opendir)(path);
    if (!directory && errno == ENOTDIR)
        trace_touched(path);
    else
        trace_opened(path, directory ? dirfd(directory) : -1, false);
    return directory;
}

HOOK(int, fstatat, (int directory, const char *path, struct stat *status, int flags))
{
    int result = (int)syscall(SYS_newfstatat, directory, path, status, flags);
    char room[PATH_MAX];
    if (result == 0 && S_ISLNK(status->st_mode))
        trace_touched(spell(directory, path, room));
    else
        trace_examined(spell(directory, path, room), result == 0 ? status : NULL);
    return result;
}

HOOK(int, stat, (const char *path, struct stat *status))
{
    return hook_fstatat(AT_FDCWD, path, status, 0);
}

HOOK(int, lstat, (const char *path, struct stat *status))
{
    return hook_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

HOOK(int, __xstat, (int version, const char *path, struct stat *status))
{
    (void)version;
    return hook_stat(path, status);
}

HOOK(int, __lxstat, (int version, const char *path, struct stat *status))
{
    (void)version;
    return hook_lstat(path, status);
}

HOOK(int, __fxstatat,
     (int version, int directory, const char *path, struct stat *status, int flags))
{
    (void)version;
    return hook_fstatat(directory, path, status, flags);
}

HOOK(int, access, (const char *path, int mode))
{
    trace_touched(path);
    return (int)syscall(SYS_faccessat, AT_FDCWD, path, mode);
}

HOOK(ssize_t, readlink, (const char *path, char *text, size_t size))
{
    trace_touched(path);
    return syscall(SYS_readlinkat, AT_FDCWD, path, text, size);
}

HOOK(char *, realpath, (const char *path, char *resolved))
{
    trace_touched(path);
    return NEXT(realpath)(path, resolved);
}

/* In a directory that has been removed, NVRTC takes no notice of the failure and reads
 * the buffer. */
HOOK(char *, getcwd, (char *buffer, size_t size))
{
    char *path = NEXT(getcwd)(buffer, size);
    if (!path && buffer && size)
        buffer[0] = '\0';
    return path;
}

ALIAS(open64, open);
ALIAS(openat64, openat);
ALIAS(fopen64, fopen);
ALIAS(fstatat64, fstatat);
ALIAS(stat64, stat);
ALIAS(lstat64, lstat);
ALIAS(__xstat64, __xstat);
ALIAS(__lxstat64, __lxstat);
ALIAS(__fxstatat64, __fxstatat);
