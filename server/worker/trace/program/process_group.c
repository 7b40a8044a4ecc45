#include "server/worker/trace/program/process_group.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/process.h"

/* The kernel tells only a child of its parent's death, so one child stays to tell the rest. */
static _Noreturn void lead_group(pid_t job)
{
    sigset_t death;
    sigemptyset(&death);
    sigaddset(&death, SIGHUP);
    sigprocmask(SIG_BLOCK, &death, NULL);
    process_close_from(0);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (setpgid(0, 0) != 0)
        _exit(EXIT_FAILURE);
    while (getppid() == job)
        sigwaitinfo(&death, NULL);
    kill(0, SIGKILL);
    _exit(EXIT_FAILURE);
}

pid_t process_group_start(char *const *arguments, char *const *environment, int errors,
                          struct error *error)
{
    pid_t job = getpid();
    pid_t leader = fork();
    if (leader == 0)
        lead_group(job);
    if (leader < 0 || setpgid(leader, leader) != 0) {
        error_errno(error, ERROR_HANDBACK, "the worker cannot fork");
        return -1;
    }
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setpgroup(&attributes, leader);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t program;
    int cause = posix_spawn(&program, arguments[0], &actions, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (!cause)
        return program;
    error_set(error, ERROR_HANDBACK, "cannot run %s: %s", arguments[0], strerror(cause));
    return -1;
}
