#include "common/user.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"

/* The uid that the kernel shows for every user who has no mapping in this namespace. */
enum { OVERFLOW_UID = 65534 };

uid_t user_id(void)
{
    return (uid_t)syscall(SYS_geteuid);
}

bool user_stat(const char *path, int flags, struct stat *status)
{
    *status = (struct stat){0};
    return syscall(SYS_newfstatat, AT_FDCWD, path, status, flags) == 0;
}

bool user_owns(const char *path, const struct stat *status)
{
    if (status->st_uid != user_id())
        return false;
    if (status->st_uid != OVERFLOW_UID)
        return true;
    /* Other users may appear under the same number. Only the real owner may use O_NOATIME. */
    int fd = open(path, O_RDONLY | O_NOATIME | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    close(fd);
    return true;
}

bool user_is_remapped(uid_t *outer)
{
    struct buffer map = {0};
    uid_t uid = user_id();
    bool remapped = file_read("/proc/self/uid_map", &map);
    *outer = 0;
    /* Each line is a range: the first uid here, the first uid in the parent, and the length. */
    for (char *next = map.data; remapped && next;) {
        unsigned long first = strtoul(next, &next, 10);
        unsigned long first_outside = strtoul(next, &next, 10);
        unsigned long length = strtoul(next, &next, 10);
        if (!length)
            break;
        if (length == (uid_t)-1)
            remapped = false;
        else if (uid >= first && uid - first < length)
            *outer = (uid_t)(first_outside + (uid - first));
    }
    buffer_free(&map);
    return remapped;
}

uid_t user_outer_id(void)
{
    uid_t outer;
    if (user_is_remapped(&outer))
        return outer;
    return user_id();
}
