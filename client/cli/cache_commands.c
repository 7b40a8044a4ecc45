/* warmjit stats, ls, explain, gc, clear and verify: each makes one call to the daemon, and prints
 * its reply. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/cli/prometheus.h"
#include "client/cli/shared_directory.h"
#include "client/lib/admin_call.h"
#include "common/remote_address.h"
#include "common/settings.h"
#include "common/units.h"

struct admin_options;

struct admin_command {
    const char *type;
    const char *answer; /* the one field of the reply that is of interest, or NULL for all */
    void (*print)(wire_value answer);
    int64_t limit; /* unless an option gives one; 0 for none */
    /* For a command that has --remote. Returns the exit status. */
    int (*run_remote)(const struct admin_command *admin, const struct admin_options *options);
};

/* What the options of these commands can say. The daemon ignores what does not apply. */
struct admin_options {
    bool json;
    bool prometheus;
    bool zero;
    bool remote;
    int64_t limit; /* these three are negative unless given */
    int64_t max_size;
    int64_t older_than;
};

static bool parse_option(struct admin_options *options, int option, struct error *error)
{
    uint64_t size;
    char *end;
    switch (option) {
    case 'j':
        return options->json = true;
    case 'p':
        return options->prometheus = true;
    case 'z':
        return options->zero = true;
    case 'r':
        return options->remote = true;
    case 's':
        if (!units_parse_size(optarg, &size))
            return error_set(error, ERROR_INVALID,
                             "--max-size is \"%s\"; expected a size such as 500M or 10G", optarg);
        options->max_size = (int64_t)size;
        return true;
    case 'o':
        return units_parse_duration(optarg, &options->older_than) ||
               error_set(error, ERROR_INVALID,
                         "--older-than is \"%s\"; expected a duration such as 12h or 30d", optarg);
    default:
        options->limit = strtoll(optarg, &end, 10);
        return (!*end && options->limit > 0) ||
               error_set(error, ERROR_INVALID, "--limit is \"%s\"; expected a whole number above 0",
                         optarg);
    }
}

static void put_if_given(struct writer *writer, int64_t number)
{
    if (number < 0)
        put_nil(writer);
    else
        put_int(writer, number);
}

/* Sends `question`, which it frees, and prints the reply. */
static int ask_daemon(const struct admin_command *admin, const struct admin_options *options,
                      struct writer *question)
{
    struct admin_call conversation;
    struct error error;
    bool answered = admin_call_make(&conversation, question, true, &error);
    wire_value answer =
        admin->answer ? reply_field(&conversation, admin->answer) : conversation.reply.body;
    if (answered && options->json)
        print_json(json_of_wire(answer));
    else if (answered && options->prometheus)
        prometheus_print(answer, conversation.places.cache);
    else if (answered)
        admin->print(answer);
    admin_call_end(&conversation);
    return answered ? EXIT_DONE : complain_of(&error);
}

/* Prints the totals in `writer`, which it frees; or `error`, unless the removal is `done`. */
static int report_removal(const struct admin_command *admin, const struct admin_options *options,
                          bool done, struct writer *writer, struct error *error)
{
    struct document totals = {0};
    done = done && document_parse(&totals, buffer_span(&writer->bytes), error);
    if (done && options->json)
        print_json(json_of_wire(&totals.root));
    else if (done)
        admin->print(&totals.root);
    document_free(&totals);
    writer_free(writer);
    return done ? EXIT_DONE : complain_of(error);
}

static int shrink_remote(const struct admin_command *admin, const struct admin_options *options)
{
    struct writer totals = {0};
    struct error error;
    bool done = shared_directory_shrink(options->max_size, options->older_than, &totals, &error);
    return report_removal(admin, options, done, &totals, &error);
}

static int clear_remote(const struct admin_command *admin, const struct admin_options *options)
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
        return report_removal(admin, options, done, &writer, &error);
    }
    frame_begin(&writer, "clear_remote", 1);
    put_bytes(put_key(&writer, "remote"), url);
    return ask_daemon(admin, options, &writer);
}

static int run_admin_command(struct arguments *arguments, const struct admin_command *admin)
{
    struct admin_options options = {
        .limit = admin->limit ? admin->limit : -1, .max_size = -1, .older_than = -1};
    struct error error;
    for (int option; (option = arguments_next_option(arguments)) != ARGUMENT_END;)
        if (!parse_option(&options, option, &error))
            return complain_of(&error);
    if (options.json && options.prometheus)
        return complain(EXIT_USAGE, "--json and --prometheus would share standard output");
    if (options.remote && admin->run_remote)
        return admin->run_remote(admin, &options);
    /* A limit in this shell is meant, whichever one the daemon was started with. */
    uint64_t size = UINT64_MAX;
    if (options.max_size < 0 && !setting_size(SETTING_MAX_SIZE, &size, &error))
        return complain_of(&error);
    if (size != UINT64_MAX)
        options.max_size = (int64_t)size;

    struct writer writer = {0};
    frame_begin(&writer, admin->type, 1);
    put_bool(put_key(&writer, "zero"), options.zero);
    put_if_given(put_key(&writer, "limit"), options.limit);
    put_if_given(put_key(&writer, "max_size"), options.max_size);
    put_if_given(put_key(&writer, "older_than_ns"), options.older_than);
    return ask_daemon(admin, &options, &writer);
}

static uint64_t number(wire_value map, const char *name)
{
    return get_uint(get_field(map, name));
}

static struct unit_text duration(wire_value map, const char *name)
{
    return units_duration(get_int(get_field(map, name)));
}

static void print_stats(wire_value stats)
{
    static const char *const shares[] = {"hits", "joined", "misses", "bypasses", "errors"};
    uint64_t requests = number(stats, "requests");
    printf("%-12s%10" PRIu64 "\n", "requests", requests);
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        uint64_t count = number(stats, shares[i]);
        printf("  %-10s%10" PRIu64 "  %5.1f%%\n", shares[i], count,
               requests ? 100.0 * (double)count / (double)requests : 0.0);
    }
    printf("%-12s%10" PRIu64 "  in %s, %" PRIu64 " failed, %" PRIu64 " from a snapshot\n",
           "compiles", number(stats, "compiles"), duration(stats, "compile_ns").text,
           number(stats, "failed_compiles"), number(stats, "snapshot_uses"));
    if (number(stats, "bundle_entries") || number(stats, "remote_entries"))
        printf("%-12s%10" PRIu64 "  from bundles, %" PRIu64 " from the remote cache\n", "fetched",
               number(stats, "bundle_entries"), number(stats, "remote_entries"));
    printf("%-12s%10s  of compiling\n", "saved", duration(stats, "saved_ns").text);
    printf("%-12s%10" PRIu64 "  in %s of %s, %" PRIu64 " evicted\n", "entries",
           number(stats, "entries"), units_size(number(stats, "bytes")).text,
           units_size(number(stats, "max_size")).text, number(stats, "evictions"));
}

static int run_stats(struct arguments *arguments)
{
    return run_admin_command(arguments,
                             &(struct admin_command){.type = "stats", .print = print_stats});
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

static void print_entries(wire_value entries)
{
    if (get_count(entries))
        printf("%-14s%10s%7s%9s  %-14s%-16s%s\n", "KEY", "SIZE", "HITS", "TOOK", "USED", "COMPILER",
               "PROGRAM");
    for (size_t i = 0; i < get_count(entries); i++) {
        wire_value entry = get_item(entries, i);
        wire_value options = get_field(entry, "options");
        struct span key = get_bytes(get_field(entry, "key"));
        printf("%-14.*s%10s%7" PRIu64 "%9s  ", key.size < 12 ? (int)key.size : 12, key.data,
               units_size(number(entry, "bytes")).text, number(entry, "hits"),
               duration(entry, "compile_ns").text);
        print_age(get_int(get_field(entry, "used")), 14);
        print_text(get_bytes(get_field(entry, "compiler")), 16);
        print_text(get_bytes(get_field(entry, "name")), 0);
        for (size_t j = 0; j < get_count(options); j++) {
            putchar(' ');
            print_text(get_bytes(get_item(options, j)), 0);
        }
        putchar('\n');
    }
}

static int run_ls(struct arguments *arguments)
{
    return run_admin_command(arguments,
                             &(struct admin_command){"list", "entries", print_entries, .limit = 0});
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
        "for each state of its headers.\n",
    .options = ls_options,
    .run = run_ls,
};

static void print_misses(wire_value misses)
{
    if (!get_count(misses))
        puts("No request has missed.");
    for (size_t i = 0; i < get_count(misses); i++) {
        wire_value miss = get_item(misses, i);
        print_age(get_int(get_field(miss, "time")), 14);
        print_text(get_bytes(get_field(miss, "name")), 0);
        fputs(": ", stdout);
        print_text(get_bytes(get_field(miss, "reason")), 0);
        putchar('\n');
    }
}

static int run_explain(struct arguments *arguments)
{
    return run_admin_command(
        arguments, &(struct admin_command){"explain", "misses", print_misses, .limit = 20});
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
        "header changed, or how the request differs from the nearest one that is cached.\n",
    .options = explain_options,
    .run = run_explain,
};

static void print_removal(wire_value totals)
{
    uint64_t removed = number(totals, "removed_entries");
    printf("Removed %" PRIu64 " %s (%s); %" PRIu64 " left (%s).\n", removed,
           removed == 1 ? "entry" : "entries", units_size(number(totals, "removed_bytes")).text,
           number(totals, "entries"), units_size(number(totals, "bytes")).text);
}

static int run_gc(struct arguments *arguments)
{
    return run_admin_command(
        arguments,
        &(struct admin_command){.type = "gc", .print = print_removal, .run_remote = shrink_remote});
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
    return run_admin_command(arguments, &(struct admin_command){.type = "clear",
                                                                .print = print_removal,
                                                                .run_remote = clear_remote});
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

static void print_verification(wire_value found)
{
    uint64_t damaged = number(found, "damaged");
    uint64_t sound = number(found, "entries");
    if (get_bool(get_field(found, "rebuilt")))
        puts("The database was damaged, and has been rebuilt from what could be read.");
    if (damaged)
        printf("Removed %" PRIu64 " damaged %s.\n", damaged, damaged == 1 ? "entry" : "entries");
    printf("%" PRIu64 " %s sound.\n", sound, sound == 1 ? "entry is" : "entries are");
}

static int run_verify(struct arguments *arguments)
{
    return run_admin_command(
        arguments, &(struct admin_command){.type = "verify", .print = print_verification});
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
