#include "server/worker/snapshot/job_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

/* What is closed is never written to again, and keeps the inode that the compiler knows it by. */
static bool link_tree(const char *from, const char *to)
{
    FTS *walk = fts_open((char *[]){(char *)from, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    bool linked = walk;
    for (const FTSENT *entry; linked && (entry = fts_read(walk));) {
        char path[PATH_MAX];
        linked = path_format(path, "%s%s", to, entry->fts_path + strlen(from));
        if (entry->fts_info == FTS_D)
            linked = linked && (mkdir(path, 0700) == 0 || errno == EEXIST);
        else if (entry->fts_info != FTS_DP)
            linked = linked && link(entry->fts_path, path) == 0;
    }
    if (walk)
        fts_close(walk);
    return linked;
}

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

static bool reopen(int fd, const char *path)
{
    int flags = fcntl(fd, F_GETFL);
    off_t position = lseek(fd, 0, SEEK_CUR);
    int again = (flags & O_ACCMODE) == O_RDONLY || unshare_file(path) ? open(path, flags) : -1;
    if (again < 0)
        return false;
    bool moved = (position <= 0 || lseek(again, position, SEEK_SET) == position) &&
                 dup3(again, fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0) == fd;
    close(again);
    return moved;
}

static bool move_descriptor(DIR *descriptors, const char *name, const char *from, const char *to)
{
    int fd = (int)strtol(name, NULL, 10);
    char target[PATH_MAX] = "";
    char path[PATH_MAX];
    struct stat status;
    if (readlinkat(dirfd(descriptors), name, target, sizeof target - 1) < 0)
        return name[0] == '.';
    if (path_is_under(span_of(target), span_of(from)))
        return path_format(path, "%s%s", to, target + strlen(from)) && reopen(fd, path);
    return path_is_under(span_of(target), span_of("/proc")) ||
           (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode));
}

bool job_files_copy(const char *from, const char *to)
{
    char real[PATH_MAX];
    DIR *descriptors =
        realpath(from, real) && link_tree(from, to) ? opendir("/proc/self/fd") : NULL;
    if (!descriptors)
        return false;
    bool moved = true;
    for (const struct dirent *entry; moved && (entry = readdir(descriptors));)
        moved = move_descriptor(descriptors, entry->d_name, real, to);
    closedir(descriptors);
    return moved;
}
