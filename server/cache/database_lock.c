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
#include "common/user.h"

/* Returns a descriptor that holds the opening lock; or -1, with errno, if the lock cannot be had at
 * once. */
static int try_lock(const char *directory)
{
    char path[PATH_MAX];
    path_format(path, "%s/cache.db.lock", directory);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int db_lock_opening(const char *directory, int timeout_ms)
{
    int64_t deadline = clock_now() + timeout_ms * MILLISECOND;
    int fd;
    while ((fd = try_lock(directory)) < 0 && errno == EWOULDBLOCK && clock_now() < deadline)
        poll(NULL, 0, 1);
    return fd;
}

/* Claims the directory for this daemon, against the other daemons of this node, until the process
 * ends. The claim is the name of an abstract socket. Such a name is on no file system, so daemons
 * that each have a private /tmp still see the claim. */
static bool lock_node(const char *directory)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "warmjit-%u-%016" PRIx64,
             user_outer_id(), hash_bytes(HASH_SEED, span_of(directory)));
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return true;
    if (fd >= 0)
        close(fd);
    return false;
}

/* A lock that is found to be held shows that locks work, as well as a lock that is granted. */
static bool has_locks(const char *directory)
{
    int fd = try_lock(directory);
    if (fd < 0)
        return errno == EWOULDBLOCK;
    close(fd);
    return true;
}

enum db_access db_lock_network(const char *directory)
{
    static enum db_access granted = DB_TAKEN;
    if (granted != DB_TAKEN)
        return granted;
    if (has_locks(directory))
        granted = DB_SHARED;
    else if (lock_node(directory))
        granted = DB_UNLOCKED;
    return granted;
}
