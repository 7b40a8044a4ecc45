/* `warmjit ls`: lists the cache's entries. */
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/cache/query.h"
#include "client/cli/print.h"
#include "common/units.h"

enum { KEY_DIGITS_SHOWN = 12 };

static void print_entries(wire_value entries)
{
    if (get_count(entries))
        printf("%-14s%10s%7s%9s%9s  %-14s%-16s%s\n", "KEY", "SIZE", "HITS", "TOOK", "SPARED",
               "USED", "COMPILER", "PROGRAM");
    for (size_t i = 0; i < get_count(entries); i++) {
        wire_value entry = get_item(entries, i);
        wire_value options = get_field(entry, "options");
        struct span key = get_bytes(get_field(entry, "key"));
        if (key.size > KEY_DIGITS_SHOWN)
            key.size = KEY_DIGITS_SHOWN;
        printf("%-14.*s%10s%7" PRIu64 "%9s", SPAN_ARG(key),
               units_size(get_field_uint(entry, "bytes")).text, get_field_uint(entry, "hits"),
               units_duration(get_int(get_field(entry, "compile_ns"))).text);
        int64_t spared_time = get_int(get_field(entry, "spared_ns"));
        if (spared_time)
            printf("%9s  ", units_duration(spared_time).text);
        else
            printf("%9s  ", "-");
        print_age(get_int(get_field(entry, "used")), 14);
        print_text(get_bytes(get_field(entry, "compiler")), 16);
        print_text(get_bytes(get_field(entry, "name")), 0);
        if (get_bool(get_field(entry, "failed")))
            fputs(" (failed)", stdout);
        for (size_t j = 0; j < get_count(options); j++) {
            putchar(' ');
            print_text(get_bytes(get_item(options, j)), 0);
        }
        putchar('\n');
    }
}

static int run_ls(struct arguments *arguments)
{
    return cache_query_run(
        arguments, &(struct cache_query){"list", "entries", print_entries, .default_limit = 0});
}

static const struct command_option ls_options[] = {
    FLAG_ROW("--json", 'j', "print a JSON array"),
    {"-n", "--limit", "COUNT", 'n', COMPLETE_NOTHING, "list only this many"},
    {0},
};

const struct command command_ls = {
    .name = "ls",
    .summary = "List the cached kernels",
    .synopsis = "[--json] [-n COUNT]",
    .description =
        "Lists the entries of the cache, the most recently used first. A request has one entry\n"
        "for each state of its headers. TOOK is the time of the compile, and SPARED is the "
        "further\n"
        "time that it would have taken without a snapshot.\n",
    .options = ls_options,
    .run = run_ls,
};
