#include "server/daemon/daemon_lock.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/files.h"
#include "server/daemon/config.h"

enum { CHECK_MICROSECONDS = 100000, CHECKS = 30 };

static int lock = -1;
static bool yielded;

/* Returns a descriptor that has the lock, or -1 with errno. `how` may add LOCK_NB. */
static int lock_directory(const char *path, int how)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -1;
    int cause = ENOENT; /* the lock's last holder has removed the directory */
    if (flock(fd, LOCK_EX | how) != 0)
        cause = errno;
    else if (file_is_at(fd, path))
        return fd;
    close(fd);
    errno = cause;
    return -1;
}

static bool try_lock(int how)
{
    const struct places *places = &config.places;
    if (mkdir(places->scratch, 0700) != 0 && errno != EEXIST)
        return false;
    lock = lock_directory(places->scratch, how);
    if (lock >= 0)
        places_sign(places);
    return lock >= 0;
}

static bool another_listens(void)
{
    /* A service manager listens on behalf of this daemon. */
    return !config.activated && places_is_served(config.places.socket);
}

static void interrupt(int number)
{
    (void)number;
}

/* Blocks on the lock, but wakes regularly to look again: the holder may put back a socket that was
 * removed, or turn out to have another file namespace. Returns 0, or an errno. */
static int wait_for_lock(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    struct timeval interval = {0, CHECK_MICROSECONDS};
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
    int cause = EINTR;
    for (int checks = 0; checks < CHECKS && (cause == EINTR || cause == ENOENT); checks++) {
        if (!config.activated)
            places_choose_socket(&config.places);
        if (another_listens())
            cause = EADDRINUSE;
        else if (try_lock(0))
            cause = 0;
        else
            cause = errno;
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return cause;
}

bool daemon_lock_take(struct error *error)
{
    const struct places *places = &config.places;
    int cause = wait_for_lock();
    if (cause == EADDRINUSE)
        return error_set(error, ERROR_REFUSED, "a daemon is serving %s already", places->cache);
    if (cause == EINTR)
        return error_set(error, ERROR_SERVICE, "another daemon of %s is starting or stopping",
                         places->cache);
    errno = cause;
    if (cause)
        return error_errno(error, ERROR_SERVICE, "cannot create and lock %s", places->scratch);
    directory_empty(places->scratch);
    return true;
}

bool daemon_lock_keep(void)
{
    if (lock >= 0 && file_is_at(lock, config.places.scratch))
        return true;
    daemon_lock_yield();
    return places_runtime((char[PATH_MAX]){0}, &(struct error){0}) && try_lock(LOCK_NB);
}

void daemon_lock_yield(void)
{
    if (lock < 0)
        return;
    close(lock);
    lock = -1;
    yielded = true;
}

void daemon_lock_release(void)
{
    const struct places *places = &config.places;
    if (lock < 0 && yielded)
        lock = lock_directory(places->scratch, LOCK_NB);
    if (lock >= 0 && file_is_at(lock, places->scratch)) {
        unlink(places->signature);
        directory_remove(places->scratch);
    }
    daemon_lock_yield();
}

/* The directory is removed last, since a new daemon can start as soon as the directory has gone. */
static void clear_up_if_dead(const char *scratch)
{
    struct places dead;
    if (!places_of_scratch(&dead, scratch))
        return;
    int fd = lock_directory(scratch, LOCK_NB);
    if (fd < 0)
        return;
    unlink(dead.socket);
    unlink(dead.starter);
    unlink(dead.signature);
    directory_remove(scratch);
    close(fd);
}

void dead_daemons_clear_up(void)
{
    char pattern[PATH_MAX];
    glob_t found = {0};
    path_format(pattern, "%.*s*", SPAN_ARG(path_directory(span_of(config.places.scratch))));
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        clear_up_if_dead(found.gl_pathv[i]);
    globfree(&found);
}
