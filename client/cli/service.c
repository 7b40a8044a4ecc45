/* warmjit start, stop and status. */
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/lib/admin_call.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/settings.h"
#include "common/syscalls.h"
#include "common/units.h"

/* The end of its socket comes a moment before the end of the process. */
static void wait_for_exit(int pid)
{
    struct pollfd process = {(int)syscall(SYSCALL_PIDFD_OPEN, pid, 0), POLLIN, 0};
    if (process.fd >= 0) {
        poll(&process, 1, deadline_timeout(clock_now() + 10 * SECOND));
        close(process.fd);
    }
}

/* The sockets of all the daemons that this cache has, or had, in this /tmp. */
static glob_t find_sockets(const struct places *places)
{
    char pattern[PATH_MAX];
    glob_t sockets = {0};
    path_format(pattern, "%s*.sock", places->host_stem);
    glob(pattern, 0, NULL, &sockets);
    return sockets;
}

/* With no `socket`, this process's own. */
static int stop_daemon(const char *socket)
{
    struct admin_call conversation;
    struct error error;
    int status = EXIT_DONE;
    bool answered = socket ? admin_call_at(&conversation, socket, "stop", &error)
                           : admin_call_simple(&conversation, "stop", false, &error);
    if (!answered && !daemon_is_gone(&error))
        status = complain_of(&error);
    else if (conversation.pid)
        wait_for_exit(conversation.pid);
    admin_call_end(&conversation);
    return status;
}

static int stop_all(void)
{
    struct places places;
    struct error error;
    if (!places_find(&places, &error))
        return complain_of(&error);
    glob_t sockets = find_sockets(&places);
    int status = EXIT_DONE;
    for (size_t i = 0; i < sockets.gl_pathc; i++)
        if (stop_daemon(sockets.gl_pathv[i]) != EXIT_DONE)
            status = EXIT_SERVICE;
    globfree(&sockets);
    return status;
}

static int run_stop(struct arguments *arguments)
{
    bool all = false;
    while (arguments_next_option(arguments) != ARGUMENT_END)
        all = true;
    return all ? stop_all() : stop_daemon(NULL);
}

static const struct command_option stop_options[] = {
    FLAG_ROW("--all", 'a', "stop those of this cache's other jobs and containers too"),
    {0},
};

const struct command command_stop = {
    .name = "stop",
    .summary = "Stop the daemon, once it has finished its work",
    .synopsis = "[--all]",
    .description =
        "Lets the daemon finish the requests that it has, and returns when it has gone. The\n"
        "cache stays. It is not an error if no daemon is running. Each batch job and each\n"
        "container has a daemon of its own, and there this stops that one.\n",
    .options = stop_options,
    .run = run_stop,
};

static int run_start(struct arguments *arguments)
{
    struct admin_call conversation;
    struct error error;
    arguments_next_option(arguments);
    if (!settings_check(&error))
        return complain_of(&error);
    bool running = admin_call_simple(&conversation, "status", true, &error);
    if (running && get_bool(reply_field(&conversation, "stopping"))) {
        admin_call_end(&conversation);
        stop_daemon(NULL);
        running = admin_call_simple(&conversation, "status", true, &error);
    }
    admin_call_end(&conversation);
    return running ? EXIT_DONE : complain_of(&error);
}

const struct command command_start = {
    .name = "start",
    .summary = "Start the daemon now, with the settings of this shell",
    .description =
        "Starts the daemon of the cache directory, and returns when it is ready. Any request\n"
        "would do the same; this chooses whose WARMJIT_* variables it runs with. A daemon that\n"
        "is running already keeps its settings, so stop it first to change them.\n",
    .run = run_start,
};

static void print_path(const char *label, struct span path)
{
    printf("%-12s", label);
    print_text(path, 0);
    putchar('\n');
}

static uint64_t number(const struct admin_call *status, const char *name)
{
    return get_uint(reply_field(status, name));
}

static struct unit_text time_limit(const struct admin_call *status, const char *name)
{
    int64_t limit = get_int(reply_field(status, name));
    return limit ? units_duration(limit) : (struct unit_text){"never"};
}

/* Those that share the cache, as far as this /tmp shows. */
static size_t count_other_daemons(const struct places *places)
{
    glob_t sockets = find_sockets(places);
    size_t count = 0;
    for (size_t i = 0; i < sockets.gl_pathc; i++)
        count += strcmp(sockets.gl_pathv[i], places->socket) != 0 &&
                 places_is_served(sockets.gl_pathv[i]);
    globfree(&sockets);
    return count;
}

static void print_other_daemons(const struct places *places)
{
    size_t count = count_other_daemons(places);
    if (count)
        printf("%-12s%zu more for this cache, in other jobs or containers\n", "daemons", count);
}

static void print_status(const struct admin_call *status)
{
    printf("%-12s%s, pid %d, release %.*s, up %s\n", "daemon",
           get_bool(reply_field(status, "stopping")) ? "stopping" : "running", status->pid,
           SPAN_ARG(get_bytes(reply_field(status, "release"))),
           units_duration(get_int(reply_field(status, "uptime_ns"))).text);
    print_path("socket", get_bytes(reply_field(status, "socket")));
    print_path("cache", get_bytes(reply_field(status, "directory")));
    if (reply_field(status, "job"))
        print_path("batch job", get_bytes(reply_field(status, "job")));
    print_other_daemons(&status->places);
    if (reply_field(status, "trouble"))
        print_path("not saving", get_bytes(reply_field(status, "trouble")));
    printf("%-12s%" PRIu64 " compiling of %" PRIu64 " at most, %" PRIu64 " queued, %" PRIu64
           " clients\n",
           "jobs", number(status, "compiling"), number(status, "jobs"), number(status, "queued"),
           number(status, "clients"));
    printf("%-12scache %s, snapshots %s (%s in use)\n", "limits",
           units_size(number(status, "max_size")).text,
           units_size(number(status, "snapshot_size")).text,
           units_size(number(status, "snapshot_bytes")).text);
    printf("%-12sjob %s, idle %s\n", "time-outs", time_limit(status, "job_timeout_ns").text,
           time_limit(status, "idle_timeout_ns").text);
    if (get_bool(reply_field(status, "watch")))
        printf("%-12s%" PRIu64 " files and directories watched\n", "headers",
               number(status, "watches"));
    else
        printf("%-12schecked on every hit\n", "headers");
    wire_value workers = reply_field(status, "workers");
    for (size_t i = 0; i < get_count(workers); i++) {
        wire_value worker = get_item(workers, i);
        printf("%-12s%.*s, pid %" PRIu64 ", ", "worker",
               SPAN_ARG(get_bytes(get_field(worker, "compiler"))),
               get_uint(get_field(worker, "pid")));
        print_text(get_bytes(get_field(worker, "library")), 0);
        putchar('\n');
    }
}

static void print_not_running(const struct places *places, bool json)
{
    if (json) {
        print_json(json_pack("{s:b, s:n, s:s, s:o, s:I}", "running", false, "pid", "socket",
                             places->socket, "directory", json_of_text(span_of(places->cache)),
                             "other_daemons", (json_int_t)count_other_daemons(places)));
        return;
    }
    printf("%-12snot running\n", "daemon");
    print_path("socket", span_of(places->socket));
    print_path("cache", span_of(places->cache));
    print_other_daemons(places);
}

static int run_status(struct arguments *arguments)
{
    bool json = false;
    while (arguments_next_option(arguments) != ARGUMENT_END)
        json = true;
    struct admin_call status;
    struct error error;
    bool running = admin_call_simple(&status, "status", false, &error);
    int result = running ? EXIT_DONE : EXIT_SERVICE;
    if (running && json) {
        json_t *object = json_of_wire(status.reply.body);
        json_object_set_new(object, "running", json_true());
        json_object_set_new(object, "other_daemons",
                            json_integer((json_int_t)count_other_daemons(&status.places)));
        print_json(object);
    } else if (running) {
        print_status(&status);
    } else if (daemon_is_gone(&error)) {
        print_not_running(&status.places, json);
    } else {
        result = complain_of(&error);
    }
    admin_call_end(&status);
    return result;
}

static const struct command_option status_options[] = {
    FLAG_ROW("--json", 'j', "print one JSON object"),
    {0},
};

const struct command command_status = {
    .name = "status",
    .summary = "Show the daemon, its settings and its workers",
    .synopsis = "[--json]",
    .description =
        "Shows what the daemon is doing and the settings that it runs with. It starts none: if\n"
        "none is running, it says so and exits with status 3.\n",
    .options = status_options,
    .run = run_status,
};
