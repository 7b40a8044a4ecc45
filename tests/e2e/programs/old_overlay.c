/* A preloaded library that makes stat() and /proc/self/maps disagree on inode numbers, as happens
 * before Linux 6.8 on an overlay that is mounted with xino=on. */
#include <fcntl.h>
#include <sys/stat.h>

static int look(int directory, const char *path, struct stat *status, int flags)
{
    int failed = fstatat(directory, path, status, flags);
    if (!failed && S_ISREG(status->st_mode) && status->st_size > 0)
        status->st_ino |= 1ULL << 62;
    return failed;
}

int stat(const char *restrict file, struct stat *restrict buf)
{
    return look(AT_FDCWD, file, buf, 0);
}

int fstat(int fd, struct stat *buf)
{
    return look(fd, "", buf, AT_EMPTY_PATH);
}
