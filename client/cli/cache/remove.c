/* `warmjit gc` and `warmjit clear`, which remove entries. The daemon removes entries from the local
 * cache and from a Redis server. This process removes entries from a shared directory. */
#include <inttypes.h>
#include <stdio.h>

#include "client/cli/cache/query.h"
#include "client/cli/cache/shared_directory.h"
#include "client/cli/print.h"
#include "common/remote_address.h"
#include "common/settings.h"
#include "common/units.h"

/* Ends a removal from a shared directory. If the removal is `done`, prints the totals in `writer`,
 * and otherwise prints `error`. Frees `writer`, and returns the exit status. */
static int report_removal(const struct cache_query *query, const struct query_options *options,
                          bool done, struct writer *writer, struct error *error)
{
    struct document totals = {0};
    int status = EXIT_DONE;
    if (done && document_parse(&totals, buffer_span(&writer->bytes), error))
        cache_query_print(query, options, &totals.root);
    else
        status = complain_of(error);
    document_free(&totals);
    writer_free(writer);
    return status;
}

static int shrink_remote(const struct cache_query *query, const struct query_options *options)
{
    struct writer totals = {0};
    struct error error;
    bool done = shared_directory_shrink(options->max_size, options->older_than, &totals, &error);
    return report_removal(query, options, done, &totals, &error);
}

static int clear_remote(const struct cache_query *query, const struct query_options *options)
{
    struct span url = span_of(setting_text(SETTING_REMOTE));
    struct writer writer = {0};
    struct error error;
    if (!url.size)
        return complain(EXIT_USAGE, "--remote needs WARMJIT_REMOTE to name a remote cache");
    if (!remote_is_writable(&error))
        return complain_of(&error);
    if (remote_address_kind(url) == SHARED_STORE_file) {
        bool done = shared_directory_clear(&writer, &error);
        return report_removal(query, options, done, &writer, &error);
    }
    frame_begin(&writer, "clear_remote", 1);
    put_bytes(put_key(&writer, "remote"), url);
    return cache_query_ask(query, options, &writer);
}

static void print_removal(wire_value totals)
{
    fputs("Removed ", stdout);
    print_count(get_field_uint(totals, "removed_entries"), "entry", "entries");
    printf(" (%s); %" PRIu64 " left (%s).\n",
           units_size(get_field_uint(totals, "removed_bytes")).text,
           get_field_uint(totals, "entries"), units_size(get_field_uint(totals, "bytes")).text);
}

static int run_gc(struct arguments *arguments)
{
    return cache_query_run(
        arguments,
        &(struct cache_query){.type = "gc", .print = print_removal, .run_remote = shrink_remote});
}

static const struct command_option gc_options[] = {
    {NULL, "--max-size", "SIZE", 's', COMPLETE_NOTHING,
     "shrink to this, such as 500M, instead of WARMJIT_MAX_SIZE"},
    {NULL, "--older-than", "AGE", 'o', COMPLETE_NOTHING,
     "also remove what has not been used for this long, such as 30d"},
    FLAG_ROW("--remote", 'r', "shrink the shared directory of WARMJIT_REMOTE instead"),
    FLAG_ROW("--json", 'j', "print one JSON object"),
    {0},
};

const struct command command_gc = {
    .name = "gc",
    .summary = "Shrink the cache",
    .synopsis = "[--remote] [--max-size SIZE] [--older-than AGE] [--json]",
    .description =
        "Removes the least recently used entries until the cache is within its limit, and gives\n"
        "the free space back to the file system. The daemon keeps to its own limit unasked.\n"
        "Nothing but this command limits a shared directory, and jobs may run meanwhile.\n",
    .options = gc_options,
    .run = run_gc,
};

static int run_clear(struct arguments *arguments)
{
    return cache_query_run(
        arguments,
        &(struct cache_query){.type = "clear", .print = print_removal, .run_remote = clear_remote});
}

static const struct command_option clear_options[] = {
    FLAG_ROW("--remote", 'r', "empty the remote cache of WARMJIT_REMOTE instead"),
    FLAG_ROW("--json", 'j', "print one JSON object"),
    {0},
};

const struct command command_clear = {
    .name = "clear",
    .summary = "Empty the cache",
    .synopsis = "[--remote] [--json]",
    .description =
        "Removes every entry and snapshot, from every daemon of the cache. The counters stay;\n"
        "see 'stats --zero'. With --remote it empties a shared directory or a Redis server\n"
        "instead, and leaves what is not warmjit's. Each node keeps what it has fetched.\n",
    .options = clear_options,
    .run = run_clear,
};
