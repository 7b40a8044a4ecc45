/* The tracer's hooks for starting a program. Each hook announces the program first. If the
 * tracer then never reports from inside that program, as with a statically linked program, the
 * job knows that the trace is incomplete. */
#include <paths.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/files.h"
#include "server/worker/trace/calls.h"
#include "server/worker/trace/hooks/hook.h"
#include "server/worker/trace/preload/report.h"
#include "server/worker/trace/preload/step_proxy.h"

/* Reports the look at `path`. If an executable file is there, also announces the program, and
 * returns true. */
static bool report_starting(const char *path, bool replaces_process)
{
    mode_t mode = report_path(EVENT_EXAMINED, path);
    if (!S_ISREG(mode) || !(mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return false;
    report((struct event){.kind = EVENT_STARTING, .replaces_process = replaces_process}, path);
    return true;
}

/* Reports the search of PATH for the program `name`. libc then makes the same search, unseen by
 * the hooks. */
static void report_search(const char *name, bool replaces_process)
{
    if (strchr(name, '/')) {
        report_starting(name, replaces_process);
        return;
    }
    char path[PATH_MAX];
    const char *list = variable_in(environ, "PATH");
    if (!list)
        list = "/bin:/usr/bin"; /* libc's default */
    struct span rest = span_of(list);
    for (bool more = true; more;) {
        more = span_contains(rest, ":");
        struct span directory = span_cut(&rest, ':');
        if (path_format(path, "%.*s%s%s", SPAN_ARG(directory), directory.size ? "/" : "", name) &&
            report_starting(path, replaces_process))
            return;
    }
}

HOOK(int, execve, (const char *path, char *const *arguments, char *const *environment))
{
    report_starting(path, true);
    return (int)real_syscall(SYS_execve, path, arguments, environment);
}

HOOK(int, execv, (const char *path, char *const *arguments))
{
    return hook_execve(path, arguments, environ);
}

HOOK(int, execvpe, (const char *name, char *const *arguments, char *const *environment))
{
    report_search(name, true);
    return NEXT(execvpe)(name, arguments, environment);
}

HOOK(int, execvp, (const char *name, char *const *arguments))
{
    return hook_execvpe(name, arguments, environ);
}

/* Perl starts the shell with execl(). */
HOOK(int, execl, (const char *path, const char *first, ...))
{
    enum { MOST_ARGUMENTS = 64 };
    char *arguments[MOST_ARGUMENTS] = {(char *)first};
    size_t last = 0;
    va_list rest;
    va_start(rest, first);
    while (arguments[last] && last + 1 < MOST_ARGUMENTS)
        arguments[++last] = va_arg(rest, char *);
    va_end(rest);
    if (!arguments[last])
        return hook_execv(path, arguments);
    trace_untraceable("execl", NULL);
    errno = E2BIG;
    return -1;
}

#define SPAWN_PARAMETERS                                                     \
    pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions, \
        const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment

HOOK(int, posix_spawn, (SPAWN_PARAMETERS))
{
    if (pid && environment && !actions && !attributes &&
        step_resume_instead(name, arguments, environment, pid))
        return 0;
    report_starting(name, false);
    return NEXT(posix_spawn)(pid, name, actions, attributes, arguments, environment);
}

HOOK(int, posix_spawnp, (SPAWN_PARAMETERS))
{
    report_search(name, false);
    return NEXT(posix_spawnp)(pid, name, actions, attributes, arguments, environment);
}

HOOK(int, system, (const char *command))
{
    report_starting(_PATH_BSHELL, false);
    return NEXT(system)(command);
}

HOOK(FILE *, popen, (const char *command, const char *mode))
{
    report_starting(_PATH_BSHELL, false);
    return NEXT(popen)(command, mode);
}

UNTRACEABLE(execle)
UNTRACEABLE(execlp)
UNTRACEABLE(execveat)
UNTRACEABLE(fexecve)
/* setpgid() and setsid() would take a process out of the group that the job kills. */
UNTRACEABLE(setpgid)
UNTRACEABLE(setsid)
