#include "client/lib/spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/descriptor.h"
#include "common/programs.h"
#include "protocol/worker.h"

/* The arguments of posix_spawn(). */
struct launch {
    char path[PATH_MAX];
    const char *argument;
    char **environment;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t pid;
};

/* Starts the process, and sets `pid`. Returns 0 or an errno value. */
typedef int launcher(struct launch *launch);

/* glibc's clone(), under a name that ThreadSanitizer does not intercept. The sanitizer would treat
 * the call as a fork(), although the memory is shared. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

static int launch_child(struct launch *launch)
{
    return posix_spawn(&launch->pid, launch->path, &launch->actions, &launch->attributes,
                       (char *const[]){launch->path, (char *)launch->argument, NULL},
                       launch->environment);
}

static int run_go_between(void *launch)
{
    return launch_child(launch);
}

/* A go-between starts the program and exits. Like the child of vfork(), the go-between borrows this
 * thread's memory while this thread waits. The go-between has no exit signal, and wait() ignores
 * such a child. The program itself could not be hidden so, since execve() brings SIGCHLD back. */
static int launch_orphan(struct launch *launch)
{
    enum { STACK_SIZE = 256 << 10 };
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
        return errno;
    /* The host program's signal handlers must not run in the go-between. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int cause = 0;
    launch->pid = __clone(run_go_between, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, launch);
    if (launch->pid < 0)
        cause = errno;
    else
        waitpid(launch->pid, NULL, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    munmap(stack, STACK_SIZE);
    return cause;
}

/* Sets up the child's signals, session and descriptors. Returns 0 or an errno value. */
static int configure(struct launch *launch, const struct spawn *spawn, int fd)
{
    posix_spawn_file_actions_t *actions = &launch->actions;
    posix_spawnattr_t *attributes = &launch->attributes;
    sigset_t none;
    sigemptyset(&none);
    int cause = posix_spawnattr_setsigmask(attributes, &none);
    if (!cause)
        cause = posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    int first_unset = STDIN_FILENO;
    if (!cause && spawn->input)
        cause = posix_spawn_file_actions_adddup2(actions, spawn->input, first_unset++);
    if (!cause)
        cause = posix_spawn_file_actions_adddup2(actions, fd, spawn->child_fd);
    for (int stream = first_unset; stream <= STDERR_FILENO && !cause; stream++)
        if (stream != spawn->child_fd)
            cause = posix_spawn_file_actions_addopen(actions, stream, "/dev/null", O_RDWR, 0);
    return cause;
}

static pid_t spawn_with_descriptor(const struct spawn *spawn, launcher *start, char **environment,
                                   int fd, struct error *error)
{
    struct launch launch = {.argument = spawn->argument, .environment = environment};
    if (!programs_find(spawn->name, launch.path, error))
        return -1;
    /* The child gets a copy of `fd`, because before glibc 2.29 a dup2 action whose two numbers are
     * equal leaves the descriptor close-on-exec. */
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, spawn->child_fd + STDERR_FILENO + 1);
    int cause = 0;
    if (copy < 0)
        cause = errno;
    posix_spawn_file_actions_init(&launch.actions);
    posix_spawnattr_init(&launch.attributes);
    if (!cause)
        cause = configure(&launch, spawn, copy);
    if (!cause)
        cause = start(&launch);
    posix_spawnattr_destroy(&launch.attributes);
    posix_spawn_file_actions_destroy(&launch.actions);
    if (copy >= 0)
        close(copy);
    if (!cause)
        return launch.pid;
    errno = cause;
    error_errno(error, ERROR_SERVICE, "cannot run %s", launch.path);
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

static pid_t spawn_with_channel(const struct spawn *spawn, launcher *start, struct channel *channel,
                                struct error *error)
{
    int fd = spawn_socket_pair(channel, spawn->title, error);
    if (fd < 0)
        return -1;
    char **environment = helper_environment(spawn->toolchain);
    pid_t pid = -1;
    if (environment)
        pid = spawn_with_descriptor(spawn, start, environment, fd, error);
    else
        error_set(error, ERROR_SERVICE, "out of memory");
    free(environment);
    close(fd);
    return pid;
}

pid_t spawn_program(const struct spawn *spawn, struct channel *channel, struct error *error)
{
    return spawn_with_channel(spawn, launch_child, channel, error);
}

bool spawn_orphan(const struct spawn *spawn, struct channel *channel, struct error *error)
{
    int is_subreaper = 0;
    *channel = CHANNEL_CLOSED;
    if (getpid() == 1 || prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) != 0 || is_subreaper)
        return error_set(error, ERROR_SERVICE, "this process would adopt %s", spawn->title);
    return spawn_with_channel(spawn, launch_orphan, channel, error) >= 0;
}

int spawn_reap(pid_t pid)
{
    int status;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid || !WIFEXITED(status))
        return -1;
    return WEXITSTATUS(status);
}
