#include "client/lib/spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/programs.h"

static int prepare(posix_spawn_file_actions_t *actions, posix_spawnattr_t *attributes, int fd,
                   int as)
{
    sigset_t none;
    sigemptyset(&none);
    int cause = posix_spawnattr_setsigmask(attributes, &none);
    if (!cause)
        cause = posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    if (!cause)
        cause = posix_spawn_file_actions_adddup2(actions, fd, as);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !cause; stream++)
        if (stream != as)
            cause = posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0);
    return cause;
}

pid_t spawn_program(const char *name, const char *argument, char *const *environment, int fd,
                    int as, struct error *error)
{
    char path[PATH_MAX];
    if (!programs_find(name, path, error))
        return -1;
    /* Before glibc 2.29, duplicating a descriptor onto itself leaves it close-on-exec. */
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, as + STDERR_FILENO + 1);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t pid = -1;
    int cause = copy < 0 ? errno : 0;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    if (!cause)
        cause = prepare(&actions, &attributes, copy, as);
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

int spawn_reap(pid_t pid)
{
    int status;
    return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && WIFEXITED(status)
               ? WEXITSTATUS(status)
               : -1;
}
