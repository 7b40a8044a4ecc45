/* warmjit export and import. The daemon has the store, so it reads and writes the file. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/cli/warm/warm.h"
#include "client/lib/admin_call.h"
#include "common/files.h"
#include "common/units.h"

struct transfer {
    const char *type;
    const char *file;
    char path[PATH_MAX];
    bool json;
    struct workload workload;
    void (*print)(const struct transfer *transfer, wire_value totals);
};

static bool parse(struct transfer *transfer, struct arguments *arguments, struct error *error)
{
    for (int option; (option = arguments_next(arguments)) != ARGUMENT_END;) {
        transfer->json |= option == 'j';
        if (option == 'a' && !workload_add_arch(&transfer->workload, optarg, error))
            return false;
        if (option == 'f')
            workload_add_source(&transfer->workload, optarg);
        if (option == ARGUMENT_OPERAND && transfer->file)
            return error_set(error, ERROR_INVALID, "%s takes one FILE; see 'warmjit %s --help'",
                             transfer->type, transfer->type);
        if (option == ARGUMENT_OPERAND)
            transfer->file = optarg;
    }
    if (!transfer->file && optind + 1 == arguments->count)
        transfer->file = arguments->items[optind];
    if (!transfer->file || strcmp(transfer->file, "-") == 0)
        return error_set(error, ERROR_INVALID, "%s needs a FILE; see 'warmjit %s --help'",
                         transfer->type, transfer->type);
    if (transfer->workload.archs.size && !transfer->workload.sources.size)
        return error_set(error, ERROR_INVALID, "--arch goes with --for");
    /* Links such as /dev/stdin mean something else to the daemon. */
    return realpath(transfer->file, transfer->path) ||
           path_absolute(transfer->path, transfer->file) ||
           error_errno(error, ERROR_INVALID, "cannot use %s", transfer->file);
}

/* Warming may take hours, in a job whose cache ends with it. */
static bool check_destination(const struct transfer *transfer, struct error *error)
{
    char directory[PATH_MAX];
    return (path_copy(directory, path_directory(span_of(transfer->path))) &&
            access(directory, W_OK) == 0) ||
           error_errno(error, ERROR_INVALID, "cannot write %s", transfer->path);
}

static void warn_of_left_out(wire_value reply)
{
    for (struct span lines = get_bytes(get_field(reply, "warning")); lines.size;) {
        struct span line = span_cut(&lines, '\n');
        complain(EXIT_DONE, "not in the bundle, since %.*s", SPAN_ARG(line));
    }
}

/* `entries` is not given for the whole cache. */
static int send_transfer(const struct transfer *transfer, struct span entries)
{
    mode_t mask = umask(0);
    umask(mask);
    struct writer question = {0};
    frame_begin(&question, transfer->type, 1);
    put_bytes(put_key(&question, "path"), span_of(transfer->path));
    put_uint(put_key(&question, "mode"), 0666 & ~mask);
    put_bytes(put_key(&question, "entries"), entries);
    struct admin_call conversation;
    struct error error;
    bool answered = admin_call_make(&conversation, &question, true, &error);
    if (answered)
        warn_of_left_out(conversation.reply.body);
    if (answered && transfer->json)
        print_json(json_of_wire(conversation.reply.body));
    else if (answered)
        transfer->print(transfer, conversation.reply.body);
    admin_call_end(&conversation);
    return answered ? EXIT_DONE : complain_of(&error);
}

static int run_transfer(struct transfer *transfer, struct arguments *arguments)
{
    struct error error;
    struct buffer entries = {0};
    int status = parse(transfer, arguments, &error) ? EXIT_DONE : complain_of(&error);
    bool chosen = transfer->workload.sources.size;
    enum summary summary = transfer->json ? SUMMARY_NONE : SUMMARY_TEXT;
    if (status == EXIT_DONE && chosen && !check_destination(transfer, &error))
        status = complain_of(&error);
    if (status == EXIT_DONE && chosen)
        status = warm_workload(&transfer->workload, summary, &entries);
    if (status <= EXIT_SOURCE) {
        int sent = send_transfer(transfer, chosen ? buffer_span(&entries) : (struct span){0});
        status = sent == EXIT_DONE ? status : sent;
    }
    buffer_free(&entries);
    workload_free(&transfer->workload);
    return status;
}

static uint64_t number(wire_value totals, const char *name)
{
    return get_uint(get_field(totals, name));
}

static void print_export(const struct transfer *transfer, wire_value totals)
{
    uint64_t entries = number(totals, "entries");
    printf("Wrote %" PRIu64 " %s to ", entries, entries == 1 ? "entry" : "entries");
    print_text(span_of(transfer->file), 0);
    printf(": %s, from %s.\n", units_size(number(totals, "bytes")).text,
           units_size(number(totals, "raw_bytes")).text);
}

static int run_export(struct arguments *arguments)
{
    return run_transfer(&(struct transfer){.type = "export", .print = print_export}, arguments);
}

static const struct command_option export_options[] = {
    {NULL, "--for", "PLAN_OR_RECORDING", 'f', COMPLETE_FILES,
     "only what this needs, compiling first what is missing"},
    {NULL, "--arch", "TARGET", 'a', COMPLETE_NOTHING, "as for warm"},
    FLAG_ROW("--json", 'j', "print entries, bytes and raw_bytes"),
    {0},
};

const struct command command_export = {
    .name = "export",
    .summary = "Write the cache, or what a job needs of it, to a bundle",
    .synopsis = "FILE [--for PLAN_OR_RECORDING]... [--arch TARGET] [--json]",
    .description =
        "Writes one compressed file, atomically, for 'warmjit import' or WARMJIT_BUNDLES. It\n"
        "replaces no file but a bundle.\n",
    .operands = COMPLETE_FILES,
    .options = export_options,
    .run = run_export,
};

static void print_import(const struct transfer *transfer, wire_value totals)
{
    (void)transfer;
    uint64_t added = number(totals, "added");
    printf("Added %" PRIu64 " %s; %" PRIu64 " already cached.\n", added,
           added == 1 ? "entry" : "entries", number(totals, "present"));
    if (number(totals, "evicted"))
        printf("%" PRIu64 " did not fit within WARMJIT_MAX_SIZE, or had to make way.\n",
               number(totals, "evicted"));
}

static int run_import(struct arguments *arguments)
{
    return run_transfer(&(struct transfer){.type = "import", .print = print_import}, arguments);
}

static const struct command_option import_options[] = {
    FLAG_ROW("--json", 'j', "print added, present and evicted"),
    {0},
};

const struct command command_import = {
    .name = "import",
    .summary = "Merge a bundle into the cache",
    .synopsis = "FILE [--json]",
    .description =
        "Checks the whole bundle, and then adds its entries. One that is damaged, or of a\n"
        "newer format, changes nothing.\n",
    .operands = COMPLETE_FILES,
    .options = import_options,
    .run = run_import,
};
