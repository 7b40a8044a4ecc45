#include "server/daemon/priority.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/paths.h"
#include "server/base/alloc.h"
#include "server/base/log.h"
#include "server/daemon/config.h"

/* The arguments of ioprio_get() and ioprio_set(), for which glibc has no header. */
enum { IO_WHO_PROCESS = 1, IO_CLASS_SHIFT = 13, IO_CLASS_IDLE = 3, IO_DEFAULT = 0 };

#define BETWEEN_WARNINGS (SECOND * 60 * 10)
/* A busy job of low priority may start the next daemon before the faster caller does. Every
 * replacement loses the warm compilers and the snapshots, so replacements are this far apart. The
 * mtime of REPLACEMENT_FILE, in the cache directory, is the time of the last replacement. */
#define BETWEEN_REPLACEMENTS (SECOND * 60 * 10)
#define REPLACEMENT_FILE "made-way"

struct priority {
    int nice; /* 0 for any priority above normal too */
    bool idle_cpu;
    bool idle_io;
};

static bool is_making_way;
static struct priority own;
static char handicap[64]; /* `own` in words; empty at normal priority */

/* Returns false if the process has gone. A `pid` of 0 means the daemon. */
static bool read_priority(pid_t pid, struct priority *priority)
{
    errno = 0;
    *priority = (struct priority){
        .nice = getpriority(PRIO_PROCESS, (id_t)pid),
        .idle_cpu = (sched_getscheduler(pid) & ~SCHED_RESET_ON_FORK) == SCHED_IDLE,
        .idle_io = syscall(SYS_ioprio_get, IO_WHO_PROCESS, pid) >> IO_CLASS_SHIFT == IO_CLASS_IDLE,
    };
    if (priority->nice < 0)
        priority->nice = 0;
    return errno != ESRCH;
}

void priority_reclaim(void)
{
    struct priority inherited;
    read_priority(0, &inherited);
    if (inherited.nice)
        setpriority(PRIO_PROCESS, 0, 0);
    if (inherited.idle_cpu)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    if (inherited.idle_io)
        syscall(SYS_ioprio_set, IO_WHO_PROCESS, 0, IO_DEFAULT);
}

void priority_refresh(void)
{
    char text[sizeof handicap] = "";
    read_priority(0, &own);
    if (own.idle_cpu)
        strcpy(text, "SCHED_IDLE");
    else if (own.nice)
        snprintf(text, sizeof text, "nice %d", own.nice);
    else if (own.idle_io)
        strcpy(text, "idle I/O class");
    if (text[0] && strcmp(text, handicap) != 0)
        log_line("running at low priority (%s)", text);
    memcpy(handicap, text, sizeof text);
}

const char *priority_handicap(void)
{
    if (!handicap[0])
        return NULL;
    return handicap;
}

/* The order is strict, so that two callers cannot take turns at replacing each other's daemon. */
static bool outranks_daemon(const struct priority *caller)
{
    if (caller->idle_cpu != own.idle_cpu)
        return own.idle_cpu;
    if (caller->nice != own.nice)
        return caller->nice < own.nice;
    return own.idle_io && !caller->idle_io;
}

bool priority_is_below(pid_t pid)
{
    struct priority caller;
    return handicap[0] && pid && read_priority(pid, &caller) && outranks_daemon(&caller);
}

static bool was_replaced_lately(void)
{
    char path[PATH_MAX];
    struct stat status;
    path_format(path, "%s/" REPLACEMENT_FILE, config.places.cache);
    return stat(path, &status) == 0 &&
           clock_wall() - clock_nanoseconds(status.st_mtim) < BETWEEN_REPLACEMENTS;
}

/* A user's own daemon is the user's to replace. And the process that started this daemon would only
 * start the next daemon in the same way, as from a thread of low priority. */
bool priority_can_make_way_for(pid_t pid)
{
    return config.spawned && pid != config.starter && (is_making_way || !was_replaced_lately());
}

void priority_note_making_way(void)
{
    char path[PATH_MAX];
    if (is_making_way)
        return;
    is_making_way = true;
    path_format(path, "%s/" REPLACEMENT_FILE, config.places.cache);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0)
        close(fd);
}

void priority_warn(struct connection *connection)
{
    static int64_t next_warning;
    if (clock_now() < next_warning)
        return;
    next_warning = clock_now() + BETWEEN_WARNINGS;
    const char *remedy = "run 'warmjit stop', and start the daemon at normal priority";
    if (priority_can_make_way_for(connection_pid(connection)))
        remedy = "the daemon will be replaced once its compiles are done";
    char *text = xformat("the daemon runs at low priority (%s), so compiles may be slow; %s",
                         handicap, remedy);
    connection_warn(connection, text);
    free(text);
}
