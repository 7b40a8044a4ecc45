#include "server/daemon/listener.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/log.h"
#include "server/base/task.h"
#include "server/daemon/config.h"
#include "server/daemon/connection.h"

enum { LOCK_CHECK_MICROSECONDS = 100000, LOCK_CHECKS = 30, BACKLOG = 4096 };

static char lock_path[PATH_MAX];
static struct stat lock_status;
static struct stat socket_status;
static uv_pipe_t *listening;
static bool knocking; /* a client is waiting to be accepted */
static bool borrowed; /* the socket is a service manager's, and outlives the daemon */

static struct sockaddr_un address_of_socket(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, config.places.socket, sizeof address.sun_path);
    return address;
}

static bool someone_listens(void)
{
    if (config.activated)
        return false; /* that would be the socket that this daemon is to serve */
    struct sockaddr_un address = address_of_socket();
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool answered = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    if (fd >= 0)
        close(fd);
    return answered;
}

static void interrupt(int number)
{
    (void)number;
}

/* Returns 0, or an errno. */
static int take_lock(int fd)
{
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return 0;
    if (errno != EWOULDBLOCK)
        return errno;
    /* The holder may exit, or put back a socket that was removed. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    struct timeval interval = {0, LOCK_CHECK_MICROSECONDS};
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
    bool locked = false;
    for (int checks = 0; checks < LOCK_CHECKS && !locked && !someone_listens(); checks++)
        locked = flock(fd, LOCK_EX) == 0;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    return locked ? 0 : EWOULDBLOCK;
}

/* `fd` is left open on success, for good. */
static int lock_file(void)
{
    int fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno;
    int cause = take_lock(fd);
    fstat(fd, &lock_status);
    if (cause)
        close(fd);
    return cause;
}

bool listener_lock(struct error *error)
{
    path_format(lock_path, "%s/lock", config.places.cache);
    int cause = lock_file();
    if (cause && cause != EWOULDBLOCK) {
        /* A read-only directory, or a network file system without locks. Either way the daemons
         * that could compete for it are on this node. */
        path_format(lock_path, "%s.lock", config.places.socket);
        cause = lock_file();
    }
    if (cause == EWOULDBLOCK && someone_listens())
        return error_set(error, ERROR_REFUSED, "a daemon is serving %s already",
                         config.places.cache);
    if (cause == EWOULDBLOCK)
        return error_set(error, ERROR_SERVICE,
                         "%s is in use by a daemon that cannot be reached from here, perhaps in "
                         "another container; set WARMJIT_DIR to another directory",
                         config.places.cache);
    errno = cause;
    return !cause || error_errno(error, ERROR_SERVICE, "cannot lock %s", lock_path);
}

/* libuv accepts no other until this one has been, so the rest wait in the backlog. */
void listener_admit(void)
{
    if (knocking && connections_make_room()) {
        knocking = false;
        connection_accept((uv_stream_t *)listening);
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    (void)listener;
    knocking = status == 0;
    if (knocking)
        listener_admit();
    else
        log_line("cannot accept a client: %s", uv_strerror(status));
}

static void stop_listening(void)
{
    if (listening)
        uv_close((uv_handle_t *)listening, handle_free);
    listening = NULL;
    knocking = false;
}

/* Clients work the path out for themselves, so a socket elsewhere would never be used. */
static int take_activated(struct error *error)
{
    struct sockaddr_un address = {0};
    getsockname(ACTIVATED_FD, (struct sockaddr *)&address, &(socklen_t){sizeof address - 1});
    if (strcmp(address.sun_path, config.places.socket) == 0)
        return ACTIVATED_FD;
    error_set(error, ERROR_INVALID,
              "the socket unit listens on %s, but the clients of %s look for %s; give the service "
              "their WARMJIT_DIR, and enable the unit that 'warmjit env --unit' names",
              address.sun_path, config.places.cache, config.places.socket);
    return -1;
}

static int create_socket(struct error *error)
{
    struct sockaddr_un address = address_of_socket();
    unlink(address.sun_path);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    error_errno(error, ERROR_SERVICE, "cannot create the socket %s", address.sun_path);
    if (fd >= 0)
        close(fd);
    return -1;
}

bool listener_open(struct error *error)
{
    borrowed = config.activated && !listening;
    int fd = borrowed ? take_activated(error) : create_socket(error);
    if (fd < 0)
        return false;
    lstat(config.places.socket, &socket_status);
    stop_listening();
    listening = NEW(uv_pipe_t);
    uv_pipe_init(uv_default_loop(), listening, 0);
    int status = uv_pipe_open(listening, fd);
    if (status == 0)
        status = uv_listen((uv_stream_t *)listening, BACKLOG, on_connection);
    return status == 0 || error_set(error, ERROR_SERVICE, "cannot listen on %s: %s",
                                    config.places.socket, uv_strerror(status));
}

static bool still_there(const char *path, const struct stat *then)
{
    struct stat now;
    if (lstat(path, &now) != 0)
        return errno != ENOENT;
    return now.st_dev == then->st_dev && now.st_ino == then->st_ino;
}

bool listener_has_lock(void)
{
    return still_there(lock_path, &lock_status);
}

bool listener_check(void)
{
    /* The loop must not wait for a network file system. */
    if (config.places.cache_is_local && !listener_has_lock())
        return false;
    if (still_there(config.places.socket, &socket_status))
        return true;
    struct error error;
    log_line("%s has been removed; creating it again", config.places.socket);
    if (places_runtime((char[PATH_MAX]){0}, &error) && listener_open(&error))
        return true;
    log_line("%s", error.text);
    return false;
}

void listener_close(void)
{
    if (listening && !borrowed && still_there(config.places.socket, &socket_status)) {
        unlink(config.places.socket);
        unlink(config.places.starter);
    }
    stop_listening();
}
