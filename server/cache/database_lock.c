#include "server/cache/database_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/hash.h"

/* Returns -1, with errno, unless it has the lock at once. */
static int lock_file(const char *directory, const char *name, int how)
{
    char path[PATH_MAX];
    path_format(path, "%s/%s", directory, name);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, how | LOCK_NB) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int db_lock_opening(const char *directory, int patience)
{
    int64_t deadline = clock_now() + patience * MILLISECOND;
    int fd;
    while ((fd = lock_file(directory, "cache.db.lock", LOCK_EX)) < 0 && errno == EWOULDBLOCK &&
           clock_now() < deadline)
        poll(NULL, 0, 1);
    return fd;
}

/* A name among the abstract sockets is on no file system, so jobs with a /tmp each still meet. */
static bool lock_node(const char *directory)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "warmjit-%u-%016" PRIx64, geteuid(),
             hash_bytes(HASH_SEED, span_of(directory)));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return true;
    if (fd >= 0)
        close(fd);
    return false;
}

/* Release 0.1 has this file to itself, and takes none of SQLite's locks. */
enum db_access db_lock_network(const char *directory)
{
    static enum db_access granted = DB_TAKEN;
    if (granted != DB_TAKEN)
        return granted;
    if (lock_file(directory, "lock", LOCK_SH) >= 0)
        granted = DB_SHARED;
    else if (errno != EWOULDBLOCK && lock_node(directory))
        granted = DB_UNLOCKED;
    return granted;
}
