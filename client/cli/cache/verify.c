/* `warmjit verify`: has the daemon check and repair the cache, and prints what the daemon found. */
#include <stdio.h>

#include "client/cli/cache/query.h"
#include "client/cli/print.h"

static void print_verification(wire_value found)
{
    uint64_t damaged = get_field_uint(found, "damaged");
    if (get_bool(get_field(found, "rebuilt")))
        puts("The database was damaged, and has been rebuilt from what could be read.");
    if (damaged) {
        fputs("Removed ", stdout);
        print_count(damaged, "damaged entry", "damaged entries");
        puts(".");
    }
    print_count(get_field_uint(found, "entries"), "entry is", "entries are");
    puts(" sound.");
}

static int run_verify(struct arguments *arguments)
{
    return cache_query_run(arguments,
                           &(struct cache_query){.type = "verify", .print = print_verification});
}

static const struct command_option verify_options[] = {
    FLAG_ROW("--json", 'j', "print entries, damaged and rebuilt"),
    {0},
};

const struct command command_verify = {
    .name = "verify",
    .summary = "Check the cache for damage, and repair it",
    .synopsis = "[--json]",
    .description =
        "Checks the database and every entry in it. It removes damaged entries, and rebuilds a\n"
        "damaged database around the rest. It also reports what the daemon has repaired unasked.\n",
    .options = verify_options,
    .run = run_verify,
};
