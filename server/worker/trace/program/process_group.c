#include "server/worker/trace/program/process_group.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/process.h"
#include "protocol/worker.h"
#include "server/worker/trace/program/step_link.h"

/* The kernel signals a parent's death only to direct children. So the leader, a direct child of the
 * job, waits for that signal and kills the rest of the group. */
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

static void describe_descriptors(posix_spawn_file_actions_t *actions, const struct launch *launch,
                                 struct tracer_descriptors descriptors)
{
    enum { CREATE = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND };
    posix_spawn_file_actions_init(actions);
    posix_spawn_file_actions_addclose(actions, WORKER_CONTROL_FD);
    if (descriptors.events >= 0)
        posix_spawn_file_actions_adddup2(actions, descriptors.events, EVENTS_FD);
    if (descriptors.steps >= 0)
        posix_spawn_file_actions_adddup2(actions, descriptors.steps, STEPS_FD);
    posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (launch->output)
        posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, launch->output, CREATE, 0600);
    posix_spawn_file_actions_addopen(actions, STDERR_FILENO, launch->errors, CREATE, 0600);
}

/* Returns 0, or an errno. */
static int spawn_in_group(struct process_group *group, const struct launch *launch,
                          struct tracer_descriptors descriptors)
{
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setpgroup(&attributes, group->leader);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    describe_descriptors(&actions, launch, descriptors);
    int cause = posix_spawn(&group->program, launch->arguments[0], &actions, &attributes,
                            (char *const *)launch->arguments, (char *const *)launch->environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static bool wait_for(pid_t child, int *status)
{
    while (waitpid(child, status, 0) != child)
        if (errno != EINTR)
            return false;
    return true;
}

bool process_group_start(struct process_group *group, const struct launch *launch,
                         struct tracer_descriptors descriptors, struct error *error)
{
    pid_t job = getpid();
    group->leader = fork();
    if (group->leader == 0)
        lead_group(job);
    if (group->leader < 0)
        return error_errno(error, ERROR_HANDBACK, "the worker cannot fork");
    /* Both processes make this call, so the group exists whichever runs first. If neither call
     * works, the leader exits and the spawn fails. */
    setpgid(group->leader, group->leader);
    int cause = spawn_in_group(group, launch, descriptors);
    if (!cause)
        return true;
    process_group_end(group);
    return error_set(error, ERROR_HANDBACK, "cannot run %s: %s", launch->arguments[0],
                     strerror(cause));
}

void process_group_end(const struct process_group *group)
{
    assert(group->leader > 1); /* kill() gives 0 and -1 wider meanings */
    kill(-group->leader, SIGKILL);
    wait_for(group->leader, NULL);
}

bool process_group_run(const struct launch *launch, int *status, struct error *error)
{
    struct process_group group;
    if (!process_group_start(&group, launch, (struct tracer_descriptors){-1, -1}, error))
        return false;
    bool has_ended = wait_for(group.program, status);
    if (!has_ended)
        error_errno(error, ERROR_HANDBACK, "cannot wait for %s", launch->arguments[0]);
    process_group_end(&group);
    return has_ended;
}
