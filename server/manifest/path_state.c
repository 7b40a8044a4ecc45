#include "server/manifest/path_state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "server/base/builtin.h"
#include "server/manifest/mounts.h"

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
    /* A name that is too long cannot exist. A whole path that is may have a shorter spelling. */
    return cause == ENOENT || cause == ENOTDIR ||
           (cause == ENAMETOOLONG && strlen(path) < PATH_MAX);
}

static enum path_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return PATH_FILE;
    return S_ISDIR(mode) ? PATH_DIRECTORY : PATH_OTHER;
}

struct path_state path_state_of_stat(const struct stat *status)
{
    return (struct path_state){
        .kind = kind_of(status->st_mode),
        .stamp = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                  clock_nanoseconds(status->st_mtim), clock_nanoseconds(status->st_ctim)},
    };
}

static struct path_state state_without_digest(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? path_state_of_stat(&status) : unusable;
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

struct path_state path_state_of_fd(int fd, struct buffer *copy)
{
    int64_t now = clock_wall();
    struct path_state state = state_without_digest(fd);
    if (state.kind == PATH_OTHER)
        return state;
    struct hasher hasher;
    hasher_begin(&hasher);
    if (!(state.kind == PATH_FILE ? hash_file(fd, &hasher, copy) : hash_names(fd, &hasher)))
        return unusable;
    state.digest = hasher_end(&hasher);
    state.hashed = true;

    /* ctime cannot be set back, as mtime can. But some file systems keep only the latter. */
    struct path_state after = state_without_digest(fd);
    struct stamp *stamp = &state.stamp;
    state.settled = state.kind == PATH_FILE && stamp_equal(stamp, &after.stamp) &&
                    stamp->ctime < now - SETTLING_TIME &&
                    (stamp->mtime < now - SETTLING_TIME || stamp->mtime > now + SETTLING_TIME);
    if (state.settled)
        state.mount = mount_vouching_for(fd, stamp->mtime, stamp->ctime);
    return state;
}

static struct path_state sight_builtin(const char *name)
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

struct path_state path_state_of_path(const char *path, bool hash, const struct path_state *known)
{
    if (span_starts(span_of(path), span_of(BUILTIN_ROOT)))
        return sight_builtin(path + strlen(BUILTIN_ROOT));
    /* Not stat(), which NFS answers from its attribute cache. */
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        struct stat status;
        if (means_absent(path, errno))
            return (struct path_state){.kind = PATH_ABSENT};
        return !hash && stat(path, &status) == 0 ? path_state_of_stat(&status) : unusable;
    }
    struct path_state state = state_without_digest(fd);
    if (known && known->settled && state.kind == known->kind &&
        stamp_equal(&state.stamp, &known->stamp) &&
        (known->mount == ANY_MOUNT || known->mount == mount_of(fd)))
        state = *known;
    else if (hash)
        state = path_state_of_fd(fd, NULL);
    close(fd);
    return state;
}
