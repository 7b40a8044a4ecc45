/* Hooks for libc's file functions, built into both the worker and the tracer. Each hook
 * redirects the path if need be, does the real work, and reports to calls.h. Most hooks make the
 * system call directly, because __xstat and its kin, which older binaries import, can no longer
 * be looked up in a new glibc. */
#include "server/worker/trace/hooks/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/files.h"
#include "server/worker/trace/calls.h"
#include "server/worker/trace/hooks/file_overlay.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/temporary.h"

_Static_assert(sizeof(off_t) == 8 && sizeof(long) == 8, "stat and stat64 must be one struct");

static _Thread_local void (*current_observer)(const char *path);
static _Thread_local const char *substituted_path;
static _Thread_local FILE *(*open_substitute)(void);
static _Thread_local struct span substitute;

void files_substitute_stream(const char *path, FILE *(*open_stream)(void))
{
    substituted_path = path;
    open_substitute = open_stream;
}

/* The substitute's text may still grow, so the stream must not read ahead. */
static FILE *open_substitute_text(void)
{
    FILE *file = fmemopen((void *)substitute.data, substitute.size, "r");
    if (file)
        setvbuf(file, NULL, _IONBF, 0);
    return file;
}

void files_substitute(const char *path, struct span text)
{
    substitute = text;
    files_substitute_stream(path, open_substitute_text);
}

void files_observe(void (*observer)(const char *path))
{
    current_observer = observer;
}

static void observe(const char *path)
{
    if (current_observer && path && !trace_is_calling())
        current_observer(path);
}

/* Returns `path` in a form that does not depend on the descriptor `directory`. The result may be
 * stored in `room`. Preserves errno. */
static const char *full_path(int directory, const char *path, char room[PATH_MAX])
{
    if (directory == AT_FDCWD || !path || !path[0] || path[0] == '/')
        return path;
    int cause = errno;
    char link[32];
    char base[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", directory);
    real_syscall(SYS_readlinkat, AT_FDCWD, link, base, sizeof base - 1);
    path_format(room, "%s/%s", base, path);
    errno = cause;
    return room;
}

static int open_traced(int directory, const char *path, int flags, va_list *rest)
{
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    bool writes = creates || (flags & O_ACCMODE) != O_RDONLY;
    observe(path);
    path = temporary_redirect(path);
    char room[PATH_MAX];
    if (writes && !trace_permits_write(full_path(directory, path, room)))
        return -1;
    int mode = 0;
    if (creates)
        mode = va_arg(*rest, int);
    int fd = (int)real_syscall(SYS_openat, directory, path, flags, mode);
    /* O_PATH reads nothing. And an open may fail only because of O_DIRECTORY or O_NOFOLLOW,
     * which says little about the path. */
    if ((flags & O_PATH) || (fd < 0 && !creates && (flags & (O_DIRECTORY | O_NOFOLLOW)))) {
        trace_touched(full_path(directory, path, room));
        return fd;
    }
    path = full_path(directory, path, room);
    trace_opened(path, fd, writes);
    if (fd < 0 || writes)
        return fd;
    return file_overlay_apply(path, fd);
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

/* _FORTIFY_SOURCE turns an open() or openat() without a mode into these two functions. */
HOOK(int, __open_2, (const char *path, int flags))
{
    return hook_open(path, flags, 0);
}

HOOK(int, __openat_2, (int directory, const char *path, int flags))
{
    return hook_openat(directory, path, flags, 0);
}

HOOK(int, creat, (const char *path, mode_t mode))
{
    return hook_open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

static bool mode_writes(const char *mode)
{
    return mode[0] != 'r' || strchr(mode, '+');
}

static FILE *report_stream(const char *path, const char *mode, FILE *file)
{
    int fd = -1;
    if (file)
        fd = fileno(file);
    trace_opened(path, fd, mode_writes(mode));
    return file;
}

HOOK(FILE *, fopen, (const char *path, const char *mode))
{
    if (substituted_path && path && strcmp(path, substituted_path) == 0 && mode[0] == 'r')
        return open_substitute();
    observe(path);
    path = temporary_redirect(path);
    if (mode_writes(mode) && !trace_permits_write(path))
        return NULL;
    return report_stream(path, mode, NEXT(fopen)(path, mode));
}

HOOK(FILE *, freopen, (const char *path, const char *mode, FILE *file))
{
    path = temporary_redirect(path);
    if (mode_writes(mode) && !trace_permits_write(path))
        return NULL;
    return report_stream(path, mode, NEXT(freopen)(path, mode, file));
}

HOOK(DIR *, opendir, (const char *path))
{
    path = temporary_redirect(path);
    DIR *directory = NEXT(opendir)(path);
    if (directory)
        trace_opened(path, dirfd(directory), false);
    else if (errno == ENOTDIR)
        trace_touched(path);
    else
        trace_opened(path, -1, false);
    return directory;
}

/* rename() counts as a write of both paths, because it could move a file into the job's own
 * directory, where nothing is traced. */
HOOK(int, rename, (const char *from, const char *to))
{
    char own_from[PATH_MAX]; /* the next redirection reuses the storage of this result */
    if (!path_copy(own_from, span_of(temporary_redirect(from))))
        return -1;
    from = own_from;
    to = temporary_redirect(to);
    if (!trace_permits_write(from) || !trace_permits_write(to))
        return -1;
    trace_opened(from, -1, true);
    trace_opened(to, -1, true);
    return NEXT(rename)(from, to);
}

/* For a call whose answer says too little about the path: redirects `path`, has the trace look
 * at the result, and returns the path on which to make the call. */
static const char *redirect_and_touch(int directory, const char *path)
{
    char room[PATH_MAX];
    path = temporary_redirect(path);
    trace_touched(full_path(directory, path, room));
    return path;
}

HOOK(int, fstatat, (int directory, const char *path, struct stat *status, int flags))
{
    observe(path);
    path = temporary_redirect(path);
    int result = (int)real_syscall(SYS_newfstatat, directory, path, status, flags);
    char room[PATH_MAX];
    if (result == 0 && S_ISLNK(status->st_mode))
        redirect_and_touch(directory, path);
    else if (result == 0)
        trace_examined(full_path(directory, path, room), status);
    else
        trace_examined(full_path(directory, path, room), NULL);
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

HOOK(int, statx, (int directory, const char *path, int flags, unsigned mask, void *status))
{
    return (int)real_syscall(SYS_statx, directory, redirect_and_touch(directory, path), flags, mask,
                             status);
}

HOOK(int, statfs, (const char *path, struct statfs *status))
{
    return (int)real_syscall(SYS_statfs, redirect_and_touch(AT_FDCWD, path), status);
}

HOOK(int, statvfs, (const char *path, struct statvfs *status))
{
    return NEXT(statvfs)(redirect_and_touch(AT_FDCWD, path), status);
}

HOOK(int, access, (const char *path, int mode))
{
    return (int)real_syscall(SYS_faccessat, AT_FDCWD, redirect_and_touch(AT_FDCWD, path), mode);
}

HOOK(int, faccessat, (int directory, const char *path, int mode, int flags))
{
    return NEXT(faccessat)(directory, redirect_and_touch(directory, path), mode, flags);
}

HOOK(int, eaccess, (const char *path, int mode))
{
    return hook_faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}

/* LLVM reads /proc/self/fd/N for the name of each file that it has opened. The open was traced
 * already. */
static bool is_own_descriptor(const char *path)
{
    return span_is(path_directory(span_of(path)), "/proc/self/fd/");
}

HOOK(ssize_t, readlinkat, (int directory, const char *path, char *text, size_t size))
{
    if (!is_own_descriptor(path))
        path = redirect_and_touch(directory, path);
    return real_syscall(SYS_readlinkat, directory, path, text, size);
}

HOOK(ssize_t, readlink, (const char *path, char *text, size_t size))
{
    return hook_readlinkat(AT_FDCWD, path, text, size);
}

/* Before glibc 2.36, NEXT() gives the oldest version of realpath(), which needs a buffer. */
HOOK(char *, realpath, (const char *path, char *resolved))
{
    char own[PATH_MAX];
    path = redirect_and_touch(AT_FDCWD, path);
    char *real = NEXT(realpath)(path, resolved ? resolved : own);
    if (!real)
        return NULL;
    trace_resolved(path, real);
    temporary_disguise(real);
    if (resolved)
        return resolved;
    return strdup(own);
}

HOOK(char *, canonicalize_file_name, (const char *path))
{
    return hook_realpath(path, NULL);
}

/* getcwd() fails in a directory that has been removed. NVRTC ignores the failure and reads the
 * buffer, so the hook empties the buffer. */
HOOK(char *, getcwd, (char *buffer, size_t size))
{
    char *path = NEXT(getcwd)(buffer, size);
    if (!path && buffer && size)
        buffer[0] = '\0';
    return temporary_disguise(path);
}

ALIAS(euidaccess, eaccess);
/* The _chk functions take the buffer's size as an extra argument, which libc only checks. */
ALIAS(__readlink_chk, readlink);
ALIAS(__readlinkat_chk, readlinkat);
ALIAS(__realpath_chk, realpath);

ALIAS(open64, open);
ALIAS(__open64_2, __open_2);
ALIAS(__openat64_2, __openat_2);
ALIAS(creat64, creat);
ALIAS(freopen64, freopen);
ALIAS(statfs64, statfs);
ALIAS(statvfs64, statvfs);
ALIAS(openat64, openat);
ALIAS(fopen64, fopen);
ALIAS(fstatat64, fstatat);
ALIAS(stat64, stat);
ALIAS(lstat64, lstat);
ALIAS(__xstat64, __xstat);
ALIAS(__lxstat64, __lxstat);
ALIAS(__fxstatat64, __fxstatat);
