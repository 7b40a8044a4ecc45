#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_CHUNK = 64 * 1024,
    SMALLEST_READ = 4096,
    COMPARE_CHUNK = 16 * 1024,
    WALK_DESCRIPTORS = 16
};

bool file_read_fd_within(int fd, size_t limit, struct buffer *out)
{
    struct stat status;
    bool too_long = limit < SIZE_MAX && fstat(fd, &status) == 0 && (uint64_t)status.st_size > limit;
    while (!too_long && out->size <= limit) {
        /* The last read only finds the end, and so should not move a small file's bytes. */
        if (out->capacity - out->size < SMALLEST_READ)
            buffer_reserve(out, READ_CHUNK);
        char *room = buffer_reserve(out, 0);
        if (!room) {
            errno = ENOMEM;
            return false;
        }
        ssize_t got = read(fd, room, MIN(out->capacity - out->size - 1, READ_CHUNK));
        if (got == 0)
            return true;
        if (got > 0)
            buffer_commit(out, (size_t)got);
        else if (errno != EINTR)
            return false;
    }
    errno = EFBIG;
    return false;
}

bool file_read_fd(int fd, struct buffer *out)
{
    return file_read_fd_within(fd, SIZE_MAX, out);
}

bool file_close_after(int fd, bool ok)
{
    int cause = errno;
    if (close(fd) != 0 && ok)
        return false;
    errno = cause;
    return ok;
}

bool file_read_within(const char *path, size_t limit, struct buffer *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    return file_close_after(fd, file_read_fd_within(fd, limit, out));
}

bool file_read(const char *path, struct buffer *out)
{
    return file_read_within(path, SIZE_MAX, out);
}

bool file_write_fd(int fd, struct span bytes)
{
    while (bytes.size) {
        ssize_t put = write(fd, bytes.data, bytes.size);
        if (put >= 0)
            bytes = span_from(bytes, (size_t)put);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static bool write_file(const char *path, int flags, struct span bytes)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (fd < 0)
        return false;
    /* fallocate() saves a millisecond: ext4 flushes a file that is renamed over another file,
     * unless the file's blocks are allocated already. */
    if (bytes.size)
        fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes.size);
    return file_close_after(fd, file_write_fd(fd, bytes));
}

/* If the file already holds exactly `bytes`, updates the file's times and returns true. This is
 * common, since many ranks, or successive builds, tend to write the same output. */
static bool touch_if_same(const char *path, struct span bytes)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return false;
    char chunk[COMPARE_CHUNK];
    ssize_t got;
    while ((got = read(fd, chunk, sizeof chunk)) > 0 &&
           span_starts(bytes, (struct span){chunk, (size_t)got}))
        bytes = span_from(bytes, (size_t)got);
    if (got != 0 || bytes.size)
        return file_close_after(fd, false);
    return file_close_after(fd, futimens(fd, NULL) == 0);
}

bool file_create(const char *path, struct span bytes)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return fd >= 0 && file_close_after(fd, file_write_fd(fd, bytes));
}

bool file_replace(const char *path, struct span bytes)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return write_file(path, O_TRUNC, bytes);
    if (exists && (size_t)status.st_size == bytes.size && touch_if_same(path, bytes))
        return true;

    char temporary[PATH_MAX];
    if (!path_temporary(temporary, path))
        return false;
    if (write_file(temporary, O_TRUNC | O_NOFOLLOW, bytes) && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

bool directory_create(const char *path)
{
    if (mkdir(path, 0700) == 0 || errno == EEXIST)
        return true;
    char partial[PATH_MAX];
    if (errno != ENOENT || !path_format(partial, "%s/", path))
        return false;
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0700) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

static int remove_visited(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void directory_remove(const char *path)
{
    nftw(path, remove_visited, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static int remove_unless_root(const char *path, const struct stat *status, int type,
                              struct FTW *place)
{
    if (place->level == 0)
        return 0;
    return remove_visited(path, status, type, place);
}

void directory_empty(const char *path)
{
    nftw(path, remove_unless_root, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool file_is_at(int fd, const char *path)
{
    struct stat named;
    struct stat opened;
    if (lstat(path, &named) != 0 || fstat(fd, &opened) != 0)
        return errno != ENOENT;
    return named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

bool paths_are_one_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool filesystem_is_local(long type)
{
    /* The last three are EROFS, ZFS and bcachefs, which older kernel headers do not name. */
    static const uint32_t local[] = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC, TMPFS_MAGIC, RAMFS_MAGIC,
        F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, SQUASHFS_MAGIC,    0xe0f5e1e2,  0x2fc12fc1,
        0xca451a4e,
    };
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if ((uint32_t)type == local[i])
            return true;
    return false;
}
