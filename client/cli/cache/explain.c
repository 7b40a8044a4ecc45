/* `warmjit explain`: lists the most recent misses, each with the reason that the daemon found. */
#include <stdio.h>

#include "client/cli/cache/query.h"
#include "client/cli/print.h"

enum { AGE_WIDTH = 14 };

static void print_misses(wire_value misses)
{
    if (!get_count(misses))
        puts("No request has missed.");
    for (size_t i = 0; i < get_count(misses); i++) {
        wire_value miss = get_item(misses, i);
        print_age(get_int(get_field(miss, "time")), AGE_WIDTH);
        print_text(get_bytes(get_field(miss, "name")), 0);
        fputs(": ", stdout);
        print_text(get_bytes(get_field(miss, "reason")), 0);
        putchar('\n');
        struct span hindrance = get_bytes(get_field(miss, "snapshot"));
        if (!hindrance.size)
            continue;
        printf("%*sno snapshot after its includes: ", AGE_WIDTH + 2, "");
        print_text(hindrance, 0);
        putchar('\n');
    }
}

static int run_explain(struct arguments *arguments)
{
    return cache_query_run(
        arguments, &(struct cache_query){"explain", "misses", print_misses, .default_limit = 20});
}

static const struct command_option explain_options[] = {
    FLAG_ROW("--json", 'j', "print a JSON array"),
    {"-n", "--limit", "COUNT", 'n', COMPLETE_NOTHING,
     "explain this many instead of 20; the last 1000 are kept"},
    {0},
};

const struct command command_explain = {
    .name = "explain",
    .summary = "Say why recent requests missed the cache",
    .synopsis = "[--json] [-n COUNT]",
    .description =
        "Says for each recent compile, the newest first, why the cache did not have it: which\n"
        "header changed, or how the request differs from the nearest one that is cached.\n"
        "Also says what in the source or the options kept a snapshot from helping.\n",
    .options = explain_options,
    .run = run_explain,
};
