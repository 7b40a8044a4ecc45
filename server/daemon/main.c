/* warmjitd: leaves its starter behind, becomes the one daemon at its socket, and serves. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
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

/* Returns, in a new process, a pipe to write the exit status to. The old process waits for that. */
static int detach(struct error *error)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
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
    /* It counts against the cache's size, and so does the one before it. */
    uint64_t share = config.max_size / 64;
    if (share < SHORTEST_LOG)
        share = SHORTEST_LOG;
    log_to_file(path, share < LONGEST_LOG ? share : LONGEST_LOG);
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

static void shed_inheritance(void)
{
    config.activated = is_activated();
    bool passed = config.activated || config.bundles_only;
    if (passed)
        fcntl(PASSED_FD, F_SETFD, FD_CLOEXEC);
    process_close_from(passed ? PASSED_FD + 1 : STDERR_FILENO + 1);
    /* A starter may have closed these, and then the lock or the socket would take their place. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            abort();
    process_reset_signals();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    resources_reclaim();
}

static bool take_place(struct error *error)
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

static int serve(bool background)
{
    struct error error;
    int starter = -1;
    shed_inheritance();
    connections_open(dispatch_frame);
    bool ok = config_read(&error) && (!background || (starter = detach(&error)) >= 0) &&
              take_place(&error);
    if (!ok && background && error.kind == ERROR_REFUSED)
        return release_starter(starter, EXIT_SUCCESS); /* there is a daemon, which is the point */
    /* The starter's directory could not be unmounted while the daemon stood in it. */
    ok = ok && (chdir("/") == 0 || error_errno(&error, ERROR_SERVICE, "cannot enter /")) &&
         lifecycle_open(&error);
    if (!ok) {
        fprintf(stderr, "warmjitd: %s\n", error.text);
        daemon_lock_release();
        return release_starter(starter, error.kind == ERROR_INVALID ? EXIT_USAGE : EXIT_SERVICE);
    }
    if (background && !config.bundles_only)
        redirect_to_log();
    release_starter(starter, EXIT_SUCCESS);
    lifecycle_run();
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    const char *argument = argc == 2 ? argv[1] : "";
    config.bundles_only = strcmp(argument, DAEMON_BUNDLES_ONLY) == 0;
    config.spawned = config.bundles_only || strcmp(argument, DAEMON_SPAWNED) == 0;
    if (argc == 1 || config.spawned || strcmp(argument, "--detach") == 0)
        return serve(argc == 2);
    if (strcmp(argument, "--version") == 0) {
        puts("warmjitd " WARMJIT_VERSION);
        return EXIT_SUCCESS;
    }
    bool asked = strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
    fputs(usage, asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_USAGE;
}
