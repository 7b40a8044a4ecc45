#include "server/daemon/listener.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "server/base/log.h"
#include "server/base/task.h"
#include "server/daemon/config.h"
#include "server/daemon/connection.h"

enum { BACKLOG = 4096 };

static struct stat socket_status;
static uv_pipe_t *listening;
static bool client_is_waiting; /* to be accepted */
static bool is_borrowed;       /* the socket is a service manager's, and outlives the daemon */

static struct sockaddr_un address_of_socket(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, config.places.socket, sizeof address.sun_path);
    return address;
}

/* Until the waiting client is accepted, libuv leaves all later clients in the backlog. */
void listener_admit(void)
{
    if (client_is_waiting && connections_make_room()) {
        client_is_waiting = false;
        connection_accept((uv_stream_t *)listening);
    }
}

void listener_beat(void)
{
    if (client_is_waiting || places_hung_for(config.places.socket))
        utimensat(AT_FDCWD, config.places.socket, NULL, AT_SYMLINK_NOFOLLOW);
}

static void on_connection(uv_stream_t *listener, int status)
{
    (void)listener;
    client_is_waiting = status == 0;
    if (client_is_waiting)
        listener_admit();
    else
        log_line("cannot accept a client: %s", uv_strerror(status));
}

static void stop_listening(void)
{
    if (listening)
        uv_close((uv_handle_t *)listening, handle_free);
    listening = NULL;
    client_is_waiting = false;
}

/* Clients work the path out for themselves, so a socket elsewhere would never be used. */
static int take_activated(struct error *error)
{
    struct sockaddr_un address = {0};
    getsockname(PASSED_FD, (struct sockaddr *)&address, &(socklen_t){sizeof address - 1});
    if (strcmp(address.sun_path, config.places.socket) == 0)
        return PASSED_FD;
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
    is_borrowed = config.activated && !listening;
    int fd;
    if (is_borrowed)
        fd = take_activated(error);
    else
        fd = create_socket(error);
    if (fd < 0)
        return false;
    lstat(config.places.socket, &socket_status);
    stop_listening();
    listening = NEW(uv_pipe_t);
    uv_pipe_init(uv_default_loop(), listening, 0);
    int status = uv_pipe_open(listening, fd);
    if (status == 0)
        status = uv_listen((uv_stream_t *)listening, BACKLOG, on_connection);
    if (status != 0)
        return error_set(error, ERROR_SERVICE, "cannot listen on %s: %s", config.places.socket,
                         uv_strerror(status));
    return true;
}

static bool still_there(const char *path, const struct stat *then)
{
    struct stat now;
    if (lstat(path, &now) != 0)
        return errno != ENOENT;
    return now.st_dev == then->st_dev && now.st_ino == then->st_ino;
}

bool listener_check(void)
{
    if (still_there(config.places.socket, &socket_status))
        return true;
    struct error error;
    log_line("%s has been removed; creating it again", config.places.socket);
    if (listener_open(&error))
        return true;
    log_line("%s", error.text);
    return false;
}

void listener_close(void)
{
    if (listening && !is_borrowed && still_there(config.places.socket, &socket_status)) {
        unlink(config.places.socket);
        unlink(config.places.starter);
    }
    stop_listening();
}

void listener_link_host_name(void)
{
    struct places host = config.places;
    places_choose_host_socket(&host);
    if (config.places.uses_host_socket || places_is_served(host.socket))
        return;
    unlink(host.socket);
    if (symlink(config.places.socket, host.socket) != 0)
        log_line("cannot create %s: %s", host.socket, strerror(errno));
}
