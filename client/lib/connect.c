#include "client/lib/connect.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/start_daemon.h"
#include "common/clock.h"
#include "common/descriptor.h"
#include "common/settings.h"
#include "common/units.h"
#include "common/user.h"

enum { LONGEST_PAUSE_MILLISECONDS = 16, START_LIMIT = 3 };

/* How long a daemon that is marked as hung has to greet a new client. */
#define RECOVERY_TIMEOUT (50 * MILLISECOND)

bool connect_patience(int64_t *patience, struct error *error)
{
    *patience = 10 * SECOND;
    if (!setting_duration(SETTING_PATIENCE, patience, error))
        return false;
    if (*patience < SECOND)
        return error_set(
            error, ERROR_INVALID,
            "WARMJIT_PATIENCE must be 1s or more, or a busy daemon would count as hung");
    return true;
}

/* Whether a client would start a daemon for its request, if none were running. */
enum visit { AS_VISITOR, AS_STARTER };

static bool say_hello(const struct channel *channel, const struct file_namespace *files,
                      enum visit visit, struct error *error)
{
    struct writer writer = {0};
    frame_begin(&writer, "hello", 0);
    put_uint(put_key(&writer, "protocol"), PROTOCOL_VERSION);
    if (files) {
        put_array(put_key(&writer, "view"), 3); /* the wire name of the file namespace */
        put_uint(&writer, files->mounts);
        put_uint(&writer, files->root_device);
        put_uint(&writer, files->root_inode);
    }
    if (visit == AS_STARTER)
        put_uint(put_key(&writer, "settings"), settings_hash_for_daemon());
    return channel_send(channel, &writer, clock_now(), error);
}

/* Connects the socket `fd` to `path`, and checks that the peer runs as this user. A negative `fd`
 * fails with the errno of socket(). */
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
        else if (errno == EAGAIN) /* the daemon's backlog is full */
            kind = ERROR_TIMEOUT;
        return error_errno(error, kind, "cannot connect to %s", path);
    }
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    if (peer.uid != user_id())
        return error_set(error, ERROR_REFUSED, "%s is served by another user (uid %u)", path,
                         peer.uid);
    return true;
}

static bool open_channel(struct channel *channel, const char *path,
                         const struct file_namespace *files, enum visit visit, struct error *error)
{
    struct stat status;
    *channel = CHANNEL_CLOSED;
    if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
        return error_set(error, ERROR_NO_DAEMON, "%s leads to another job's daemon", path);
    channel->fd = descriptor_raise(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (connect_to(channel->fd, path, error) && say_hello(channel, files, visit, error))
        return true;
    channel_close(channel);
    return false;
}

bool connect_at(struct channel *channel, const char *path, struct error *error)
{
    return open_channel(channel, path, NULL, AS_VISITOR, error);
}

/* Chooses the socket again after connecting. Since the earlier choice, a daemon in another file
 * namespace may have taken the host's socket, or released that socket. */
static bool join_daemon(struct channel *channel, struct places *places, enum visit visit,
                        struct error *error)
{
    bool was_hosts = places->uses_host_socket;
    bool connected = open_channel(channel, places->socket, &places->files, visit, error);
    places_choose_socket(places);
    if (places->uses_host_socket == was_hosts)
        return connected;
    channel_close(channel);
    return open_channel(channel, places->socket, &places->files, visit, error);
}

bool connect_existing(struct channel *channel, struct places *places, struct error *error)
{
    return join_daemon(channel, places, AS_VISITOR, error);
}

bool connect_for_bundles(struct channel *channel, const struct file_namespace *files,
                         struct error *error)
{
    if (start_bundles_daemon(channel, error) && say_hello(channel, files, AS_VISITOR, error))
        return true;
    channel_close(channel);
    return false;
}

static bool start_unless_running(struct channel *channel, struct places *places, int64_t patience,
                                 struct error *error)
{
    if (join_daemon(channel, places, AS_STARTER, error))
        return true;
    if (!daemon_is_gone(error) || !start_daemon(patience, error))
        return false;
    return join_daemon(channel, places, AS_STARTER, error);
}

static int open_starter_lock(const struct places *places)
{
    return descriptor_raise(open(places->starter, O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
}

/* Takes the starter lock, then starts the daemon and connects. Fails with ERROR_TIMEOUT if another
 * client holds the lock, unless `ignore_lock` is set.
 *
 * The lock only saves the other ranks from starting daemons in vain; the daemon's own lock decides
 * which daemon serves. So ignoring the lock is safe, and helps when the holder has been stopped. */
static bool connect_as_starter(struct channel *channel, struct places *places, int64_t patience,
                               bool ignore_lock, struct error *error)
{
    int lock = open_starter_lock(places);
    bool ok;
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !ignore_lock)
        ok = error_set(error, ERROR_TIMEOUT, "another process is starting the daemon");
    else
        ok = start_unless_running(channel, places, patience, error);
    if (lock >= 0) {
        flock(lock, LOCK_UN); /* close() is not enough if a forked child shares the lock */
        close(lock);
    }
    return ok;
}

/* Fails, and closes `channel`, if another process has already waited `patience` for this daemon in
 * vain and the daemon is still silent. `channel` is not open if the daemon's backlog is full. */
static bool check_not_hung(struct channel *channel, const char *socket, int64_t patience,
                           struct error *error)
{
    if (places_hung_for(socket) < patience)
        return true;
    /* A strict caller has no other way to get a kernel, and so waits in full. */
    bool strict = false;
    setting_flag(SETTING_STRICT, &strict, error);
    if (strict)
        return true;
    if (channel->fd >= 0 && channel_wait(channel, POLLIN, clock_now() + RECOVERY_TIMEOUT, error))
        return true;
    channel_close(channel);
    return connect_report_hung(patience, error);
}

bool connect_report_hung(int64_t patience, struct error *error)
{
    return error_set(error, ERROR_SERVICE, "the daemon has not answered for %s",
                     units_duration(patience).text);
}

bool connect_or_start(struct channel *channel, struct places *places, int64_t deadline,
                      int64_t patience, struct error *error)
{
    int pause = 1;
    int64_t ignore_lock_after = clock_now() + patience / 4;
    for (unsigned starts = 0;;) {
        if (join_daemon(channel, places, AS_STARTER, error))
            return check_not_hung(channel, places->socket, patience, error);
        if (error->kind == ERROR_TIMEOUT &&
            !check_not_hung(channel, places->socket, patience, error))
            return false;
        if (daemon_is_gone(error) &&
            connect_as_starter(channel, places, patience, clock_now() > ignore_lock_after, error))
            return true;
        if (daemon_is_gone(error) && ++starts < START_LIMIT)
            continue; /* the daemon that was there has just gone */
        if (error->kind != ERROR_TIMEOUT || clock_now() >= deadline)
            return false;
        /* Sleep and retry, since only a signal could put a time limit on a blocking flock() or
         * connect(). */
        poll(NULL, 0, pause);
        if (pause < LONGEST_PAUSE_MILLISECONDS)
            pause *= 2;
    }
}

bool connect_early(struct channel *channel, struct places *places, struct error *error)
{
    if (places_hung_for(places->socket))
        return error_set(error, ERROR_SERVICE, "the daemon is marked as hung");
    if (connect_existing(channel, places, error))
        return true;
    if (!daemon_is_gone(error))
        return false;
    int lock = open_starter_lock(places);
    if (lock < 0)
        return false;
    bool connected = false;
    if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
        connected = start_daemon_early(lock, channel, error) &&
                    say_hello(channel, &places->files, AS_VISITOR, error);
        if (!connected) {
            flock(lock, LOCK_UN);
            channel_close(channel);
        }
    }
    close(lock);
    return connected;
}

bool connect_keep_waiting(const char *socket, int64_t patience, int64_t *last_heard)
{
    struct stat status;
    if (stat(socket, &status) != 0)
        return false;
    int64_t age = clock_wall() - clock_nanoseconds(status.st_mtim);
    if (age < 0 || age >= patience) {
        if (places_hung_for(socket) < patience)
            places_mark_hung(socket, patience);
        return false;
    }
    *last_heard = clock_now() - age;
    return true;
}
