/* `warmjit stats`: prints the cache's counters. */
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/cache/query.h"
#include "client/cli/print.h"
#include "common/units.h"

static void print_stats(wire_value stats)
{
    static const char *const shares[] = {"hits", "joined", "misses", "bypasses", "errors"};
    uint64_t requests = get_field_uint(stats, "requests");
    printf("%-12s%10" PRIu64 "\n", "requests", requests);
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        uint64_t count = get_field_uint(stats, shares[i]);
        double percentage = 0;
        if (requests)
            percentage = 100.0 * (double)count / (double)requests;
        printf("  %-10s%10" PRIu64 "  %5.1f%%\n", shares[i], count, percentage);
    }
    printf("%-12s%10" PRIu64 "  in %s, %" PRIu64 " failed, %" PRIu64 " from a snapshot\n",
           "compiles", get_field_uint(stats, "compiles"),
           units_duration(get_int(get_field(stats, "compile_ns"))).text,
           get_field_uint(stats, "failed_compiles"), get_field_uint(stats, "snapshot_gains"));
    if (get_field_uint(stats, "ahead_compiles"))
        printf("  %-10s%10" PRIu64 "  of which %" PRIu64 " were then asked for\n", "ahead",
               get_field_uint(stats, "ahead_compiles"), get_field_uint(stats, "ahead_used"));
    if (get_field_uint(stats, "bundle_entries") || get_field_uint(stats, "remote_entries"))
        printf("%-12s%10" PRIu64 "  from bundles, %" PRIu64 " from the remote cache\n", "fetched",
               get_field_uint(stats, "bundle_entries"), get_field_uint(stats, "remote_entries"));
    if (get_field_uint(stats, "remote_stores") || get_field_uint(stats, "remote_errors"))
        printf("%-12s%10" PRIu64 "  to the remote cache; remote errors: %" PRIu64 "\n", "uploaded",
               get_field_uint(stats, "remote_stores"), get_field_uint(stats, "remote_errors"));
    printf("%-12s%10s  of compiling, and snapshots spared %s more\n", "saved",
           units_duration(get_int(get_field(stats, "saved_ns"))).text,
           units_duration(get_int(get_field(stats, "snapshot_spared_ns"))).text);
    if (get_field_uint(stats, "framework_hits"))
        printf("%24sno time is counted for %" PRIu64 " " FRAMEWORK_HITS_WORDS "\n", "",
               get_field_uint(stats, "framework_hits"));
    printf("%-12s%10" PRIu64 "  in %s of %s, %" PRIu64 " evicted\n", "entries",
           get_field_uint(stats, "entries"), units_size(get_field_uint(stats, "bytes")).text,
           units_size(get_field_uint(stats, "max_size")).text, get_field_uint(stats, "evictions"));
}

static int run_stats(struct arguments *arguments)
{
    return cache_query_run(arguments, &(struct cache_query){.type = "stats", .print = print_stats});
}

static const struct command_option stats_options[] = {
    FLAG_ROW("--json", 'j', "print one JSON object, with every counter"),
    FLAG_ROW("--prometheus", 'p', "print them for the textfile collector of a node exporter"),
    FLAG_ROW("--zero", 'z', "set the counters to zero afterwards"),
    {0},
};

const struct command command_stats = {
    .name = "stats",
    .summary = "Show hits, compiles and the size of the cache",
    .synopsis = "[--json | --prometheus] [--zero]",
    .description = "Shows the counters, which survive a restart of the daemon.\n",
    .options = stats_options,
    .run = run_stats,
};
