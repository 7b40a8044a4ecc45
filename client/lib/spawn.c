#include "client/lib/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/descriptor.h"
#include "common/programs.h"
#include "protocol/worker.h"

/* Sets up the child's signals, session and descriptors. Returns 0 or an errno value. */
static int configure(posix_spawn_file_actions_t *actions, posix_spawnattr_t *attributes, int fd,
                     int child_fd)
{
    sigset_t none;
    sigemptyset(&none);
    int cause = posix_spawnattr_setsigmask(attributes, &none);
    if (!cause)
        cause = posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    if (!cause)
        cause = posix_spawn_file_actions_adddup2(actions, fd, child_fd);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !cause; stream++)
        if (stream != child_fd)
            cause = posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0);
    return cause;
}

static pid_t spawn_with_descriptor(const char *name, const char *argument, char *const *environment,
                                   int fd, int child_fd, struct error *error)
{
    char path[PATH_MAX];
    if (!programs_find(name, path, error))
        return -1;
    /* The child gets a copy of `fd`, because before glibc 2.29 a dup2 action whose two numbers are
     * equal leaves the descriptor close-on-exec. */
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, child_fd + STDERR_FILENO + 1);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t pid = -1;
    int cause = 0;
    if (copy < 0)
        cause = errno;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    if (!cause)
        cause = configure(&actions, &attributes, copy, child_fd);
    if (!cause)
        cause = posix_spawn(&pid, path, &actions, &attributes,
                            (char *const[]){path, (char *)argument, NULL}, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (copy >= 0)
        close(copy);
    if (!cause)
        return pid;
    errno = cause;
    error_errno(error, ERROR_SERVICE, "cannot run %s", path);
    return -1;
}

int spawn_socket_pair(struct channel *channel, const char *title, struct error *error)
{
    int pair[2];
    *channel = CHANNEL_CLOSED;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) != 0) {
        error_errno(error, ERROR_SERVICE, "cannot start %s", title);
        return -1;
    }
    channel->fd = descriptor_raise(pair[0]);
    return pair[1];
}

pid_t spawn_program(const struct spawn *spawn, struct channel *channel, struct error *error)
{
    int fd = spawn_socket_pair(channel, spawn->title, error);
    if (fd < 0)
        return -1;
    char **environment = helper_environment(spawn->toolchain);
    pid_t pid = -1;
    if (environment)
        pid = spawn_with_descriptor(spawn->name, spawn->argument, environment, fd, spawn->child_fd,
                                    error);
    else
        error_set(error, ERROR_SERVICE, "out of memory");
    free(environment);
    close(fd);
    return pid;
}

int spawn_reap(pid_t pid)
{
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid || !WIFEXITED(status))
        return -1;
    return WEXITSTATUS(status);
}
