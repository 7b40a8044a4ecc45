/* `warmjit stop`: stops the daemon that serves this process, or every daemon of the cache. */
#include "client/cli/arguments.h"
#include "client/cli/daemons.h"

static int stop_all(void)
{
    struct places places;
    struct error error;
    if (!places_find(&places, &error))
        return complain_of(&error);
    glob_t sockets = daemons_find_sockets(&places);
    int status = EXIT_DONE;
    for (size_t i = 0; i < sockets.gl_pathc; i++)
        if (daemons_stop(sockets.gl_pathv[i]) != EXIT_DONE)
            status = EXIT_SERVICE;
    globfree(&sockets);
    return status;
}

static int run_stop(struct arguments *arguments)
{
    bool all = false;
    while (arguments_next_option(arguments) != ARGUMENT_END)
        all = true;
    if (all)
        return stop_all();
    return daemons_stop(NULL);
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
