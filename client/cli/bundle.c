/* `warmjit export` and `warmjit import`. The daemon owns the store, so the daemon reads or writes
 * the bundle. These commands only send the bundle's path, and print the totals in the reply. */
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
#include "common/settings.h"
#include "common/units.h"
#include "protocol/request.h"

/* One run of either command. */
struct transfer {
    const char *type;    /* "export" or "import", which is also the type of the message */
    const char *file;    /* the bundle, as the user named the file */
    char path[PATH_MAX]; /* the same file, as the daemon can open it */
    bool json;
    struct workload workload; /* from export's --for and --arch */
    enum setting key_setting; /* the variable that applies to the command */
    const char *key_field;    /* the field of the message for that variable's keys */
    struct buffer keys;
    void (*print)(const struct transfer *transfer, wire_value totals);
};

static bool parse_arguments(struct transfer *transfer, struct arguments *arguments,
                            struct error *error)
{
    for (int option; (option = arguments_next(arguments)) != ARGUMENT_END;) {
        if (option == 'j')
            transfer->json = true;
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
    if (transfer->workload.archs.count && !transfer->workload.sources.count)
        return error_set(error, ERROR_INVALID, "--arch goes with --for");
    /* Resolve links here, since a link such as /dev/stdin means something else to the daemon. */
    if (realpath(transfer->file, transfer->path) || path_absolute(transfer->path, transfer->file))
        return true;
    return error_errno(error, ERROR_INVALID, "cannot use %s", transfer->file);
}

/* Checks that the bundle can be written. Compiling the workload may take hours, in a batch job
 * whose cache is lost when the job ends, so a bad path must be found first. */
static bool check_destination(const struct transfer *transfer, struct error *error)
{
    char directory[PATH_MAX];
    if (!path_copy(directory, path_directory(span_of(transfer->path))) ||
        access(directory, W_OK) != 0)
        return error_errno(error, ERROR_INVALID, "cannot write %s", transfer->path);
    return true;
}

/* Prints the daemon's reason for each kernel that was left out of the bundle. */
static void warn_of_left_out(wire_value reply)
{
    for (struct span lines = get_bytes(get_field(reply, "warning")); lines.size;) {
        struct span line = span_cut(&lines, '\n');
        complain(EXIT_DONE, "not in the bundle, since %.*s", SPAN_ARG(line));
    }
}

static void warn_of_signatures(wire_value reply)
{
    uint64_t unsigned_count = get_field_uint(reply, "unsigned");
    uint64_t refused_count = get_field_uint(reply, "refused");
    if (unsigned_count)
        complain(EXIT_DONE,
                 "entries left unsigned, as they were not compiled here: %" PRIu64
                 "; set WARMJIT_TRUSTED_KEYS too, and compile them again",
                 unsigned_count);
    if (refused_count)
        complain(EXIT_DONE,
                 "entries left out, as no key in WARMJIT_TRUSTED_KEYS has signed them: %" PRIu64,
                 refused_count);
}

/* Has the daemon make the transfer, prints the totals, and returns the exit status. `entries` holds
 * the ids of the entries to export, or is a NULL span for the whole cache. */
static int send_transfer(const struct transfer *transfer, struct span entries)
{
    mode_t mask = umask(0);
    umask(mask);
    struct writer question = {0};
    char type[sizeof "export" WITH_KEYS];
    strcpy(type, transfer->type);
    if (transfer->keys.size)
        strcat(type, WITH_KEYS);
    frame_begin(&question, type, 1);
    if (transfer->keys.size)
        put_bytes(put_key(&question, transfer->key_field), buffer_span(&transfer->keys));
    put_bytes(put_key(&question, "path"), span_of(transfer->path));
    put_uint(put_key(&question, "mode"), 0666 & ~mask);
    put_bytes(put_key(&question, "entries"), entries);
    struct admin_call call;
    struct error error;
    if (!admin_call_make(&call, &question, true, &error)) {
        admin_call_end(&call);
        return complain_of(&error);
    }
    warn_of_left_out(call.reply.body);
    warn_of_signatures(call.reply.body);
    if (transfer->json)
        print_json(json_of_wire(call.reply.body));
    else
        transfer->print(transfer, call.reply.body);
    admin_call_end(&call);
    return EXIT_DONE;
}

/* `export --for`: compiles the workload, and exports the workload's entries. If some kernels fail
 * to compile, the others are still exported. */
static int export_workload(struct transfer *transfer)
{
    struct error error;
    if (!check_destination(transfer, &error))
        return complain_of(&error);
    struct buffer entries = {0};
    enum totals_format format = transfer->json ? TOTALS_NONE : TOTALS_TEXT;
    int status = warm_workload(&transfer->workload, format, &entries);
    if (status == EXIT_DONE || status == EXIT_SOURCE) {
        int transfer_status = send_transfer(transfer, buffer_span(&entries));
        if (transfer_status != EXIT_DONE)
            status = transfer_status;
    }
    buffer_free(&entries);
    return status;
}

static int run_transfer(struct transfer *transfer, struct arguments *arguments)
{
    struct error error;
    int status;
    if (!parse_arguments(transfer, arguments, &error) ||
        !setting_keys(transfer->key_setting, &transfer->keys, &error))
        status = complain_of(&error);
    else if (transfer->workload.sources.count)
        status = export_workload(transfer);
    else
        status = send_transfer(transfer, (struct span){0});
    workload_free(&transfer->workload);
    buffer_free(&transfer->keys);
    return status;
}

static void print_export(const struct transfer *transfer, wire_value totals)
{
    fputs("Wrote ", stdout);
    print_count(get_field_uint(totals, "entries"), "entry", "entries");
    fputs(" to ", stdout);
    print_text(span_of(transfer->file), 0);
    printf(": %s, from %s.\n", units_size(get_field_uint(totals, "bytes")).text,
           units_size(get_field_uint(totals, "raw_bytes")).text);
}

static int run_export(struct arguments *arguments)
{
    return run_transfer(&(struct transfer){.type = "export",
                                           .key_setting = SETTING_SIGNING_KEY,
                                           .key_field = "signing_key",
                                           .print = print_export},
                        arguments);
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
    fputs("Added ", stdout);
    print_count(get_field_uint(totals, "added"), "entry", "entries");
    printf("; %" PRIu64 " already cached.\n", get_field_uint(totals, "present"));
    if (get_field_uint(totals, "evicted"))
        printf("%" PRIu64 " did not fit within WARMJIT_MAX_SIZE, or had to make way.\n",
               get_field_uint(totals, "evicted"));
}

static int run_import(struct arguments *arguments)
{
    return run_transfer(&(struct transfer){.type = "import",
                                           .key_setting = SETTING_TRUSTED_KEYS,
                                           .key_field = "trusted_keys",
                                           .print = print_import},
                        arguments);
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
