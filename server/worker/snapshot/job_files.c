#include "server/worker/snapshot/job_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

/* Creates the counterpart below `to` of the `entry` that a walk of `from` has reached. */
static bool link_entry(const FTSENT *entry, const char *from, const char *to)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s%s", to, entry->fts_path + strlen(from)))
        return false;
    if (entry->fts_info == FTS_D)
        return mkdir(path, 0700) == 0 || errno == EEXIST;
    if (entry->fts_info == FTS_DP) /* the walk is leaving a directory */
        return true;
    return link(entry->fts_path, path) == 0;
}

/* Recreates the directories of `from` at `to`, with a hard link to each file. */
static bool link_tree(const char *from, const char *to)
{
    FTS *walk = fts_open((char *[]){(char *)from, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return false;
    bool linked = true;
    for (const FTSENT *entry; linked && (entry = fts_read(walk));)
        linked = link_entry(entry, from, to);
    fts_close(walk);
    return linked;
}

/* Replaces the hard link at `path` with a real copy, unless the file has no other link. */
static bool unshare_file(const char *path)
{
    struct stat status;
    struct buffer bytes = {0};
    bool own = stat(path, &status) == 0 && status.st_nlink == 1;
    if (!own && file_read(path, &bytes) && unlink(path) == 0) {
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
        own = fd >= 0 && file_close_after(fd, file_write_fd(fd, buffer_span(&bytes)));
    }
    buffer_free(&bytes);
    return own;
}

/* Makes `fd` refer to the file at `path`, with the flags and the position that `fd` has now. */
static bool reopen(int fd, const char *path)
{
    int flags = fcntl(fd, F_GETFL);
    off_t position = lseek(fd, 0, SEEK_CUR);
    if ((flags & O_ACCMODE) != O_RDONLY && !unshare_file(path))
        return false;
    int copy = open(path, flags);
    if (copy < 0)
        return false;
    int dup_flags = 0;
    if (fcntl(fd, F_GETFD) & FD_CLOEXEC)
        dup_flags = O_CLOEXEC;
    bool moved = (position <= 0 || lseek(copy, position, SEEK_SET) == position) &&
                 dup3(copy, fd, dup_flags) == fd;
    close(copy);
    return moved;
}

/* Handles the entry `name` of /proc/self/fd. A descriptor for a file below `from` is pointed at
 * the copy below `to`. Any other descriptor is acceptable only if no file position is at stake. */
static bool move_descriptor(DIR *descriptors, const char *name, const char *from, const char *to)
{
    int fd = (int)strtol(name, NULL, 10);
    char target[PATH_MAX] = "";
    char path[PATH_MAX];
    struct stat status;
    if (readlinkat(dirfd(descriptors), name, target, sizeof target - 1) < 0)
        return name[0] == '.'; /* "." and ".." are not links */
    if (path_is_under(span_of(target), span_of(from)))
        return path_format(path, "%s%s", to, target + strlen(from)) && reopen(fd, path);
    return path_is_under(span_of(target), span_of("/proc")) ||
           (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode));
}

bool job_files_copy(const char *from, const char *to)
{
    char real[PATH_MAX];
    if (!realpath(from, real) || !link_tree(from, to))
        return false;
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors)
        return false;
    bool moved = true;
    for (const struct dirent *entry; moved && (entry = readdir(descriptors));)
        moved = move_descriptor(descriptors, entry->d_name, real, to);
    closedir(descriptors);
    return moved;
}
