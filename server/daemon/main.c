/* warmjitd's entry point. The daemon detaches from the process that started it, the starter;
 * becomes the only daemon at its socket; and then serves, as lifecycle.h describes. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/files.h"
#include "common/process.h"
#include "common/programs.h"
#include "server/base/log.h"
#include "server/daemon/config.h"
#include "server/daemon/daemon_lock.h"
#include "server/daemon/dispatch.h"
#include "server/daemon/lifecycle.h"
#include "server/daemon/listener.h"
#include "server/daemon/priority.h"
#include "server/daemon/resources.h"

enum { EXIT_USAGE = 2, EXIT_SERVICE = 3, SHORTEST_LOG = 16 << 10, LONGEST_LOG = 1 << 20 };

static const char usage[] =
    "Usage: warmjitd [--detach]\n"
    "\n"
    "The warmjit compile server. Clients start it when they need it; run it by hand only to\n"
    "watch it or to put it under a service manager. It takes its settings from WARMJIT_*\n"
    "variables, and on SIGTERM finishes the requests that it has and exits.\n"
    "\n"
    "  --detach    go to the background once clients can connect, and log to daemon.log\n"
    "              in the cache directory\n"
    "  --version   print the release\n";

/* Forks. The child gets a pipe to pass to release_starter(), or -1 on failure. The parent never
 * returns: it exits with the status that comes down the pipe, so the starter learns when the daemon
 * is ready. */
static int detach(struct error *error)
{
    int ends[2];
    pid_t child = -1;
    if (pipe2(ends, O_CLOEXEC) == 0)
        child = fork();
    if (child < 0) {
        error_errno(error, ERROR_SERVICE, "cannot fork");
        return -1;
    }
    if (child > 0) {
        unsigned char status = EXIT_SERVICE;
        close(ends[1]);
        if (TEMP_FAILURE_RETRY(read(ends[0], &status, 1)) != 1)
            fputs("warmjitd: died while starting\n", stderr);
        _exit(status);
    }
    close(ends[0]);
    setsid();
    return ends[1];
}

static int release_starter(int starter, int status)
{
    if (starter >= 0) {
        file_write_fd(starter, (struct span){&(char){(char)status}, 1});
        close(starter);
    }
    return status;
}

/* Lets go of the starter's streams: mpirun, ssh and $(...) all wait for them to close. */
static void redirect_to_log(void)
{
    char path[PATH_MAX];
    path_format(path, "%s/daemon.log", config.places.cache);
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    close(null);
    /* This log and the previous log both count against the cache's size. */
    log_to_file(path, MIN(MAX(config.max_size / 64, SHORTEST_LOG), LONGEST_LOG));
}

/* systemd's protocol, which is small enough to need no library. */
static bool is_activated(void)
{
    const char *pid = getenv("LISTEN_PID");
    bool activated =
        pid && strtol(pid, NULL, 10) == getpid() && span_is(span_of(getenv("LISTEN_FDS")), "1");
    unsetenv("LISTEN_PID");
    unsetenv("LISTEN_FDS");
    return activated;
}

/* Drops the descriptors, signal settings, limits and priority inherited from the starter. */
static void shed_inheritance(void)
{
    config.activated = is_activated();
    if (config.activated || config.bundles_only || config.early) {
        fcntl(PASSED_FD, F_SETFD, FD_CLOEXEC);
        process_close_from(PASSED_FD + 1);
    } else {
        process_close_from(STDERR_FILENO + 1);
    }
    /* A starter may have closed these, and then the lock or the socket would take their place. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            abort();
    process_reset_signals();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    resources_reclaim();
    if (config.detached) /* in the foreground, a low priority is someone's choice for the daemon */
        priority_reclaim();
}

static bool claim_socket(struct error *error)
{
    if (config.bundles_only)
        return true;
    if (config.activated)
        places_choose_host_socket(&config.places);
    bool locked = daemon_lock_take(error);
    if (!config.spawned && (locked || error->kind == ERROR_REFUSED))
        listener_link_host_name();
    return locked;
}

/* Sets `starter` if the daemon goes to the background. */
static bool start_up(int *starter, struct error *error)
{
    /* A daemon for bundles has a single client and no files, and so needs few descriptors. */
    if (!config.bundles_only && !resources_check_descriptors(error))
        return false;
    if (!config_read(error))
        return false;
    if (config.detached && !config.early) { /* an early daemon is an orphan from the start */
        *starter = detach(error);
        if (*starter < 0)
            return false;
    }
    if (!claim_socket(error))
        return false;
    /* The starter's directory could not be unmounted while the daemon stood in it. */
    if (chdir("/") != 0)
        return error_errno(error, ERROR_SERVICE, "cannot enter /");
    return lifecycle_open(error);
}

static int serve(void)
{
    struct error error;
    int starter = -1;
    shed_inheritance();
    connections_open(dispatch_frame);
    if (!start_up(&starter, &error)) {
        /* The starter only wanted there to be a daemon. */
        if (config.detached && error.kind == ERROR_REFUSED)
            return release_starter(starter, EXIT_SUCCESS);
        fprintf(stderr, "warmjitd: %s\n", error.text);
        daemon_lock_release();
        if (error.kind == ERROR_INVALID)
            return release_starter(starter, EXIT_USAGE);
        return release_starter(starter, EXIT_SERVICE);
    }
    if (config.early) /* closing is not enough if a fork of the starter shares the lock */
        flock(STDIN_FILENO, LOCK_UN);
    if (config.detached && !config.bundles_only)
        redirect_to_log();
    release_starter(starter, EXIT_SUCCESS);
    lifecycle_run();
    return EXIT_SUCCESS;
}

static pid_t find_starter(void)
{
    struct ucred peer = {.pid = getppid()};
    if (config.early)
        getsockopt(PASSED_FD, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

int main(int argc, char **argv)
{
    const char *argument = "";
    if (argc == 2)
        argument = argv[1];
    config.bundles_only = strcmp(argument, DAEMON_BUNDLES_ONLY) == 0;
    config.early = strcmp(argument, DAEMON_EARLY) == 0;
    config.spawned = config.bundles_only || config.early || strcmp(argument, DAEMON_SPAWNED) == 0;
    config.detached = config.spawned || strcmp(argument, "--detach") == 0;
    config.starter = find_starter();
    if (argc == 1 || config.detached)
        return serve();
    if (strcmp(argument, "--version") == 0) {
        puts("warmjitd " WARMJIT_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    fputs(usage, stderr);
    return EXIT_USAGE;
}
