#include "client/lib/connect.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/spawn.h"
#include "common/clock.h"
#include "common/programs.h"
#include "common/settings.h"
#include "common/units.h"
#include "protocol/worker.h"

enum { LONGEST_PAUSE_MILLISECONDS = 16, DAEMON_USAGE_STATUS = 2, START_LIMIT = 3 };

bool connect_patience(int64_t *patience, struct error *error)
{
    *patience = 10 * SECOND;
    if (!setting_duration(SETTING_PATIENCE, patience, error))
        return false;
    return *patience >= SECOND ||
           error_set(error, ERROR_INVALID,
                     "WARMJIT_PATIENCE must be 1s or more, or a busy daemon would count as hung");
}

static bool say_hello(const struct channel *channel, const struct file_namespace *files,
                      struct error *error)
{
    struct writer writer = {0};
    frame_begin(&writer, "hello", 0);
    put_uint(put_key(&writer, "protocol"), PROTOCOL_VERSION);
    if (files) {
        put_array(put_key(&writer, "view"), 3);
        put_uint(&writer, files->mounts);
        put_uint(&writer, files->root_device);
        put_uint(&writer, files->root_inode);
    }
    return channel_send(channel, &writer, clock_now(), error);
}

static bool connect_to(int fd, const char *path, struct error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return error_set(error, ERROR_NO_DAEMON, "%s is too long to name a socket", path);
    memcpy(address.sun_path, path, strlen(path));
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        enum error_kind kind = ERROR_SERVICE;
        if (errno == ENOENT || errno == ECONNREFUSED)
            kind = ERROR_NO_DAEMON;
        else if (errno == EAGAIN) /* its backlog is full */
            kind = ERROR_TIMEOUT;
        return error_errno(error, kind, "cannot connect to %s", path);
    }
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.uid == geteuid() ||
           error_set(error, ERROR_REFUSED, "%s is served by another user (uid %u)", path, peer.uid);
}

bool connect_at(struct channel *channel, const char *path, const struct file_namespace *files,
                struct error *error)
{
    struct stat status;
    *channel = CHANNEL_CLOSED;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return error_set(error, ERROR_NO_DAEMON, "%s leads to another job's daemon", path);
    channel->fd = descriptor_raise(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (connect_to(channel->fd, path, error) && say_hello(channel, files, error))
        return true;
    channel_close(channel);
    return false;
}

/* The host's socket may have gone to a daemon with another file namespace, or come free, since the
 * choice. */
bool connect_existing(struct channel *channel, struct places *places, struct error *error)
{
    bool was_hosts = places->is_hosts;
    bool connected = connect_at(channel, places->socket, &places->files, error);
    places_choose_socket(places);
    if (places->is_hosts == was_hosts)
        return connected;
    channel_close(channel);
    return connect_at(channel, places->socket, &places->files, error);
}

/* warmjitd closes its standard error once it is listening, or has said there why not. */
static bool await_daemon(pid_t pid, struct channel *complaints, int64_t patience,
                         struct error *error)
{
    int64_t deadline = clock_now() + patience;
    while (channel_wait(complaints, POLLIN, deadline, error) && channel_pull(complaints, error))
        continue;
    bool hung = error->kind != ERROR_DISCONNECTED;
    if (hung)
        kill(pid, SIGKILL);
    int status = spawn_reap(pid);
    if (hung)
        return error_set(error, ERROR_SERVICE, "warmjitd did not start within %s",
                         units_duration(patience).text);
    struct span text = buffer_span(&complaints->in);
    struct span line = span_cut(&text, '\n');
    if (status == 0 || (status < 0 && !line.size))
        return true;
    if (span_starts(line, span_of("warmjitd: ")))
        line = span_from(line, strlen("warmjitd: "));
    return error_set(error, status == DAEMON_USAGE_STATUS ? ERROR_INVALID : ERROR_SERVICE,
                     "cannot start the daemon: %.*s",
                     SPAN_ARG(line.size ? line : span_of("warmjitd failed and did not say why")));
}

/* Gives warmjitd one end of a new pair of sockets as descriptor `as`, and `channel` the other. */
static pid_t spawn_daemon(const char *argument, int as, struct channel *channel,
                          struct error *error)
{
    int pair[2];
    *channel = CHANNEL_CLOSED;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        error_errno(error, ERROR_SERVICE, "cannot start the daemon");
        return -1;
    }
    char **environment = helper_environment(NULL);
    pid_t pid = -1;
    if (environment)
        pid = spawn_program("warmjitd", argument, environment, pair[1], as, error);
    else
        error_set(error, ERROR_SERVICE, "out of memory");
    free(environment);
    close(pair[1]);
    channel->fd = descriptor_raise(pair[0]);
    return pid;
}

static bool start_daemon(int64_t patience, struct error *error)
{
    struct channel complaints;
    pid_t pid = spawn_daemon(DAEMON_SPAWNED, STDERR_FILENO, &complaints, error);
    bool started = pid >= 0 && await_daemon(pid, &complaints, patience, error);
    channel_close(&complaints);
    return started;
}

bool connect_for_bundles(struct channel *channel, const struct file_namespace *files,
                         struct error *error)
{
    pid_t pid = spawn_daemon(DAEMON_BUNDLES_ONLY, STDERR_FILENO + 1, channel, error);
    if (pid >= 0)
        spawn_reap(pid); /* it has left a child, which ends with the connection */
    if (pid >= 0 && say_hello(channel, files, error))
        return true;
    channel_close(channel);
    return false;
}

/* The lock only spares 63 ranks a useless start, so one who has waited long, for a rank that has
 * been stopped perhaps, may `push_past` it. The daemon's own lock decides who serves. */
static bool connect_as_starter(struct channel *channel, struct places *places, int64_t patience,
                               bool push_past, struct error *error)
{
    int lock = open(places->starter, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok;
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !push_past)
        ok = error_set(error, ERROR_TIMEOUT, "another process is starting the daemon");
    else
        ok = connect_existing(channel, places, error) ||
             (daemon_is_gone(error) && start_daemon(patience, error) &&
              connect_existing(channel, places, error));
    if (lock >= 0) {
        flock(lock, LOCK_UN); /* a forked child may share it */
        close(lock);
    }
    return ok;
}

bool connect_or_start(struct channel *channel, struct places *places, int64_t deadline,
                      int64_t patience, struct error *error)
{
    int pause = 1;
    int64_t too_long = clock_now() + patience / 4;
    for (unsigned starts = 0;;) {
        if (connect_existing(channel, places, error) ||
            (daemon_is_gone(error) &&
             connect_as_starter(channel, places, patience, clock_now() > too_long, error)))
            return true;
        if (daemon_is_gone(error) && ++starts < START_LIMIT)
            continue; /* the daemon that was there has just gone */
        if (error->kind != ERROR_TIMEOUT || clock_now() >= deadline)
            return false;
        /* Without a signal, there is no waiting for a lock or a backlog with a time limit. */
        poll(NULL, 0, pause);
        pause *= pause < LONGEST_PAUSE_MILLISECONDS ? 2 : 1;
    }
}

bool connect_is_queued(const char *socket, int64_t patience, int64_t *heard)
{
    struct stat status;
    if (stat(socket, &status) != 0)
        return false;
    int64_t age = clock_wall() - (status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec);
    if (age < 0 || age >= patience)
        return false;
    *heard = clock_now() - age;
    return true;
}
