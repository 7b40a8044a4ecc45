/* `warmjit status`: shows the daemon's state, settings and workers, without starting a daemon. */
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/arguments.h"
#include "client/cli/cache/shared_state.h"
#include "client/cli/daemons.h"
#include "client/cli/print.h"
#include "client/lib/admin_call.h"
#include "common/units.h"

static void print_path(const char *label, struct span path)
{
    printf("%-12s", label);
    print_text(path, 0);
    putchar('\n');
}

/* Returns the timeout in the field `name` as text. A value of 0 means that there is no timeout. */
static struct unit_text time_limit(const struct admin_call *status, const char *name)
{
    int64_t limit = get_int(reply_field(status, name));
    if (!limit)
        return (struct unit_text){"never"};
    return units_duration(limit);
}

/* Counts the running daemons, other than this process's, that share the cache and this /tmp. */
static size_t count_other_daemons(const struct places *places)
{
    glob_t sockets = daemons_find_sockets(places);
    size_t count = 0;
    for (size_t i = 0; i < sockets.gl_pathc; i++)
        if (strcmp(sockets.gl_pathv[i], places->socket) != 0 &&
            places_is_served(sockets.gl_pathv[i]))
            count++;
    globfree(&sockets);
    return count;
}

static void print_other_daemons(const struct places *places)
{
    size_t count = count_other_daemons(places);
    if (count)
        printf("%-12s%zu more for this cache, in other jobs or containers\n", "daemons", count);
}

static void print_shared_stores(void)
{
    struct shared_description stores;
    shared_describe(&stores);
    print_path("remote", span_of(stores.text));
}

static void print_status(const struct admin_call *status)
{
    printf("%-12s%s, pid %d, release %.*s, up %s\n", "daemon",
           get_bool(reply_field(status, "stopping")) ? "stopping" : "running", status->pid,
           SPAN_ARG(get_bytes(reply_field(status, "release"))),
           units_duration(get_int(reply_field(status, "uptime_ns"))).text);
    print_path("socket", get_bytes(reply_field(status, "socket")));
    print_path("cache", get_bytes(reply_field(status, "directory")));
    print_shared_stores();
    if (reply_field(status, "job"))
        print_path("batch job", get_bytes(reply_field(status, "job")));
    print_other_daemons(&status->places);
    if (reply_field(status, "trouble"))
        print_path("not saving", get_bytes(reply_field(status, "trouble")));
    if (reply_field(status, "low_priority"))
        printf("%-12slow (%.*s), so compiles may be slow\n", "priority",
               SPAN_ARG(get_bytes(reply_field(status, "low_priority"))));
    printf("%-12s%" PRIu64 " compiling of %" PRIu64 " at most, %" PRIu64 " queued, %" PRIu64
           " clients\n",
           "jobs", get_field_uint(status->reply.body, "compiling"),
           get_field_uint(status->reply.body, "jobs"), get_field_uint(status->reply.body, "queued"),
           get_field_uint(status->reply.body, "clients"));
    printf("%-12scache %s, snapshots %s (%s in use)\n", "limits",
           units_size(get_field_uint(status->reply.body, "max_size")).text,
           units_size(get_field_uint(status->reply.body, "snapshot_size")).text,
           units_size(get_field_uint(status->reply.body, "snapshot_bytes")).text);
    printf("%-12sjob %s, idle %s\n", "time-outs", time_limit(status, "job_timeout_ns").text,
           time_limit(status, "idle_timeout_ns").text);
    if (get_bool(reply_field(status, "watch")))
        printf("%-12s%" PRIu64 " files and directories watched\n", "headers",
               get_field_uint(status->reply.body, "watches"));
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
    print_shared_stores();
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
    int result = EXIT_DONE;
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
        result = EXIT_SERVICE;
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
