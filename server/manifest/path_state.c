#include "server/manifest/path_state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/syscalls.h"
#include "server/base/builtin.h"
#include "server/manifest/loader_cache.h"
#include "server/manifest/mounts.h"
#include "server/manifest/real_path.h"

static const struct path_state unusable = {.kind = PATH_OTHER};

bool stamp_same_file(const struct stamp *a, const struct stamp *b)
{
    return a->device == b->device && a->inode == b->inode;
}

bool stamp_equal(const struct stamp *a, const struct stamp *b)
{
    return stamp_same_file(a, b) && a->size == b->size && a->mtime == b->mtime &&
           a->ctime == b->ctime;
}

bool means_absent(const char *path, int cause)
{
    /* A file name that is too long cannot exist. But if the whole path is too long, the file may
     * exist under a shorter spelling. */
    return cause == ENOENT || cause == ENOTDIR ||
           (cause == ENAMETOOLONG && strlen(path) < PATH_MAX);
}

static enum path_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return PATH_FILE;
    if (S_ISDIR(mode))
        return PATH_DIRECTORY;
    return PATH_OTHER;
}

struct path_state path_state_of_stat(const struct stat *status)
{
    return (struct path_state){
        .kind = kind_of(status->st_mode),
        .executable = S_ISREG(status->st_mode) && status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH),
        .stamp = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                  clock_nanoseconds(status->st_mtim), clock_nanoseconds(status->st_ctim)},
    };
}

static struct path_state state_without_digest(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return unusable;
    return path_state_of_stat(&status);
}

static bool hash_file(int fd, struct hasher *hasher, struct buffer *copy)
{
    char chunk[64 * 1024];
    for (off_t offset = 0;;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, chunk, sizeof chunk, offset));
        if (got <= 0)
            return got == 0;
        hasher_add(hasher, (struct span){chunk, (size_t)got});
        if (copy)
            buffer_append(copy, chunk, (size_t)got);
        offset += got;
    }
}

static bool hash_names(int fd, struct hasher *hasher)
{
    struct dirent **names;
    int count = scandirat(fd, ".", &names, NULL, alphasort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        hasher_field(hasher, 'n', span_of(names[i]->d_name));
        free(names[i]);
    }
    free(names);
    return true;
}

/* Whether some process is known to have the file `fd` open for writing. That matters because a
 * write through a mapping raises no inotify event, and may leave the mtime unchanged.
 *
 * The test is that the kernel refuses an F_SETLEASE read lease on such a file. The test works only
 * for the file's owner, and only on local file systems, since network file systems also refuse for
 * other reasons. */
static bool is_open_for_writing(int fd)
{
    /* A writer that comes while the kernel's lease is held raises a signal. SIGURG is ignored. */
    if (fcntl(fd, F_SETSIG, SIGURG) != 0)
        return false;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) == 0) {
        fcntl(fd, F_SETLEASE, F_UNLCK);
        return false;
    }
    struct statfs filesystem;
    return errno == EAGAIN && fstatfs(fd, &filesystem) == 0 &&
           filesystem_is_local(filesystem.f_type);
}

struct path_state path_state_of_fd(int fd, struct buffer *copy)
{
    int64_t now = clock_wall();
    struct path_state state = state_without_digest(fd);
    if (state.kind == PATH_OTHER)
        return state;
    state.has_writer = state.kind == PATH_FILE && is_open_for_writing(fd);
    struct hasher hasher;
    hasher_begin(&hasher);
    if (state.kind == PATH_FILE)
        state.hashed = hash_file(fd, &hasher, copy);
    else
        state.hashed = hash_names(fd, &hasher);
    if (!state.hashed)
        return unusable;
    state.digest = hasher_end(&hasher);

    /* Both times are checked. Unlike the mtime, the ctime cannot be set back, but some file systems
     * keep only the mtime. */
    struct path_state after = state_without_digest(fd);
    struct stamp *stamp = &state.stamp;
    state.settled = state.kind == PATH_FILE && !state.has_writer &&
                    stamp_equal(stamp, &after.stamp) && stamp->ctime < now - SETTLING_TIME &&
                    (stamp->mtime < now - SETTLING_TIME || stamp->mtime > now + SETTLING_TIME);
    if (state.settled)
        state.mount = mount_vouching_for(fd, stamp->mtime, stamp->ctime);
    return state;
}

static struct path_state state_of_builtin(const char *name)
{
    for (const struct builtin *header = builtins; header->path; header++)
        if (strcmp(header->path, name) == 0)
            return (struct path_state){
                .kind = PATH_FILE,
                .hashed = true,
                .stamp = {.inode = (uint64_t)(header - builtins), .size = header->text.size},
                .digest = digest_of(header->text)};
    return (struct path_state){.kind = PATH_ABSENT};
}

static struct path_state state_of_loader_cache(struct span library)
{
    struct buffer paths = {0};
    struct path_state state = unusable;
    if (loader_cache_look_up(library, &paths))
        state = (struct path_state){
            .kind = PATH_FILE, .hashed = true, .digest = digest_of(buffer_span(&paths))};
    buffer_free(&paths);
    return state;
}

/* Some paths in a manifest stand for a built-in header or for rows of the loader's cache. If `path`
 * is such a virtual path, sets `state` and returns true. */
static bool find_virtual_state(const char *path, struct path_state *state)
{
    struct span library = loader_cache_library(path);
    if (library.data)
        *state = state_of_loader_cache(library);
    else if (span_starts(span_of(path), span_of(BUILTIN_ROOT)))
        *state = state_of_builtin(path + strlen(BUILTIN_ROOT));
    else
        return false;
    return true;
}

/* A check opens the path, because NFS would answer a stat() from its attribute cache. */
enum { CHECK_FLAGS = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC };

/* Returns the state of `path` after an open() has failed, with the cause still in errno. */
static struct path_state state_of_unopened(const char *path, bool hash)
{
    struct stat status;
    if (means_absent(path, errno))
        return (struct path_state){.kind = PATH_ABSENT};
    if (hash || errno == ELOOP || stat(path, &status) != 0)
        return unusable;
    return path_state_of_stat(&status);
}

static struct path_state state_of_opened(int fd, bool hash, const struct path_state *known)
{
    struct path_state state = state_without_digest(fd);
    if (known && known->settled && state.kind == known->kind &&
        stamp_equal(&state.stamp, &known->stamp) &&
        (known->mount == ANY_MOUNT || known->mount == mount_of(fd))) {
        state.hashed = state.settled = true;
        state.digest = known->digest;
        state.mount = known->mount;
    } else if (hash) {
        state = path_state_of_fd(fd, NULL);
    }
    return state;
}

struct path_state path_state_of_path(const char *path, bool hash, const struct path_state *known)
{
    struct path_state state;
    if (find_virtual_state(path, &state))
        return state;
    int fd = open(path, CHECK_FLAGS);
    if (fd < 0)
        return state_of_unopened(path, hash);
    state = state_of_opened(fd, hash, known);
    close(fd);
    return state;
}

/* Opens `path`, but fails with ELOOP at a link such as /proc/self/cwd. Before Linux 5.6, and under
 * some seccomp filters, there is no openat2() and the link is followed. */
static int open_without_process_links(const char *path, int more_flags)
{
    enum { NO_MAGIC_LINKS = 2 };
    int flags = CHECK_FLAGS | more_flags;
    const struct {
        uint64_t flags, mode, resolve;
    } how = {.flags = (uint64_t)flags, .resolve = NO_MAGIC_LINKS};
    int fd = (int)syscall(SYSCALL_OPENAT2, AT_FDCWD, path, &how, sizeof how);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM))
        fd = open(path, flags);
    return fd;
}

/* Opens `path`, but fails with ELOOP if the path leads through any link in /proc. The kernel's own
 * refusal is not enough: /dev/fd/9 is just absent, unless this process has that descriptor too. The
 * last name is walked only if it is a link, so that most paths cost no call but the open. */
static int open_for_caller(const char *path, struct path_walker *walker)
{
    if (!walker)
        return open_without_process_links(path, 0);
    if (!path_walk_to(walker, path_parent(span_of(path))).personal) {
        int fd = open_without_process_links(path, O_NOFOLLOW);
        if (fd >= 0 || errno != ELOOP)
            return fd;
        if (!path_walk_to(walker, span_of(path)).personal)
            return open_without_process_links(path, 0);
    }
    errno = ELOOP;
    return -1;
}

struct path_state path_state_for_caller(const char *path, bool hash, const struct path_state *known,
                                        struct path_walker *walker)
{
    struct path_state state;
    if (find_virtual_state(path, &state))
        return state;
    int fd = open_for_caller(path, walker);
    if (fd < 0)
        return state_of_unopened(path, hash);
    state = state_of_opened(fd, hash, known);
    state.real_path = real_path_digest_of_fd(path, fd);
    close(fd);
    return state;
}
