/* `warmjit start`: starts the daemon ahead of the first request. */
#include "client/cli/arguments.h"
#include "client/cli/daemons.h"
#include "client/lib/admin_call.h"
#include "common/settings.h"

static int run_start(struct arguments *arguments)
{
    struct admin_call call;
    struct error error;
    arguments_next_option(arguments);
    if (!settings_check(&error))
        return complain_of(&error);
    bool running = admin_call_simple(&call, "status", true, &error);
    /* A daemon that is shutting down would be gone in a moment. Wait, and start a new daemon. */
    if (running && get_bool(reply_field(&call, "stopping"))) {
        admin_call_end(&call);
        daemons_stop(NULL);
        running = admin_call_simple(&call, "status", true, &error);
    }
    admin_call_end(&call);
    if (!running)
        return complain_of(&error);
    return EXIT_DONE;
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
