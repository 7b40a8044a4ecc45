/* `warmjit gc` and `warmjit clear`, which remove entries. The daemon removes entries from the local
 * cache and from a server. This process removes entries from a shared directory. */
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

static bool remote_is_server(void)
{
    struct span url = setting_address(SETTING_REMOTE);
    return url.size && remote_address_kind(url) != SHARED_STORE_file;
}

/* Has the daemon remove entries from the server in WARMJIT_REMOTE, by a message of `type`. */
static int remove_from_server(const char *type, const struct cache_query *query,
                              const struct query_options *options)
{
    struct buffer address = {0};
    struct error error;
    if (!remote_is_writable(&error) ||
        !setting_complete_address(SETTING_REMOTE, &address, &error)) {
        buffer_free(&address);
        return complain_of(&error);
    }
    struct writer question = {0};
    frame_begin(&question, type, 1);
    put_bytes(put_key(&question, "remote"), buffer_span(&address));
    buffer_free(&address);
    cache_query_put_limits(&question, options);
    return cache_query_ask(query, options, &question);
}

static int shrink_remote(const struct cache_query *query, const struct query_options *options)
{
    if (setting_address(SETTING_REMOTE).size && options->max_size < 0 && options->older_than < 0)
        return complain(EXIT_USAGE, "--remote needs --max-size or --older-than");
    if (remote_is_server())
        return remove_from_server("gc_remote", query, options);
    struct writer totals = {0};
    struct error error;
    struct home_report home;
    shared_examine_home(&home);
    bool done =
        shared_directory_shrink(&home, options->max_size, options->older_than, &totals, &error);
    return report_removal(query, options, done, &totals, &error);
}

static int clear_remote(const struct cache_query *query, const struct query_options *options,
                        const struct home_report *home)
{
    struct span url = setting_address(SETTING_REMOTE);
    struct writer writer = {0};
    struct error error;
    if (!url.size && home->state == HOME_NOT_USED)
        return complain(EXIT_USAGE, "--remote needs WARMJIT_REMOTE to name a remote cache");
    if (remote_is_server())
        return remove_from_server("clear_remote", query, options);
    bool done = shared_directory_clear(home, &writer, &error);
    return report_removal(query, options, done, &writer, &error);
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
    FLAG_ROW("--remote", 'r', "shrink the remote cache instead"),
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
        "So does the default store in a network home. Nothing but this command limits a directory\n"
        "or an object store that WARMJIT_REMOTE names. Jobs may run meanwhile.\n",
    .options = gc_options,
    .run = run_gc,
};

/* Empties this node's cache, and also the home store: the user has never asked for that store, and
 * would not expect the entries to come straight back from there. The home store goes first, so that
 * a running job cannot fetch from it into the emptied cache. */
static int clear_cache(const struct cache_query *query, const struct query_options *options,
                       const struct home_report *home)
{
    struct writer totals = {0};
    struct writer question = {0};
    struct error error;
    bool has_home = home->state == HOME_PRESENT && remote_is_writable(&error);
    bool home_is_clear = has_home && shared_directory_clear(home, &totals, &error);
    writer_free(&totals);
    frame_begin(&question, "clear", 1);
    /* The message has had these fields since the first release, though no daemon uses them. */
    put_bool(put_key(&question, "zero"), false);
    put_nil(put_key(&question, "limit"));
    put_nil(put_key(&question, "max_size"));
    put_nil(put_key(&question, "older_than_ns"));
    int status = cache_query_ask(query, options, &question);
    /* The store may hold entries, which would come back once the store is usable again. */
    if (status == EXIT_DONE && home->state == HOME_UNUSABLE && home->may_exist)
        return complain(EXIT_SERVICE, "the cache is cleared, but %s is not: %s", home->path,
                        home->trouble.text);
    if (status != EXIT_DONE || !has_home)
        return status;
    if (!home_is_clear)
        return complain_of(&error);
    if (!options->json)
        printf("Also emptied %s, which your nodes share.\n", home->path);
    return EXIT_DONE;
}

static int run_clear(struct arguments *arguments)
{
    static const struct cache_query query = {.print = print_removal};
    struct query_options options = {.max_size = -1, .older_than = -1};
    for (int option; (option = arguments_next_option(arguments)) != ARGUMENT_END;) {
        if (option == 'r')
            options.remote = true;
        else if (option == 'j')
            options.json = true;
    }
    struct home_report home;
    shared_examine_home(&home);
    int status;
    if (options.remote)
        status = clear_remote(&query, &options, &home);
    else
        status = clear_cache(&query, &options, &home);
    /* Last, since the daemon may have saved a history just before it was cleared. */
    struct error error;
    if (status == EXIT_DONE && !shared_histories_remove(&error))
        return complain_of(&error);
    return status;
}

static const struct command_option clear_options[] = {
    FLAG_ROW("--remote", 'r', "empty only the remote cache"),
    FLAG_ROW("--json", 'j', "print one JSON object"),
    {0},
};

const struct command command_clear = {
    .name = "clear",
    .summary = "Empty the cache",
    .synopsis = "[--remote] [--json]",
    .description =
        "Removes every entry, snapshot and history, from every daemon of the cache, and empties\n"
        "the default store in a network home. The counters stay; see 'stats --zero'. With\n"
        "--remote it empties only the remote cache, which may also be a directory, a Redis\n"
        "server or an object store in WARMJIT_REMOTE, and leaves what is not warmjit's. Each node\n"
        "keeps what it has fetched.\n",
    .options = clear_options,
    .run = run_clear,
};
