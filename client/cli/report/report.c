/* `warmjit report`: prints the totals of a job's request logs, as a table or as JSON. */
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/cli/report/compare_nodes.h"
#include "client/cli/report/reason_groups.h"
#include "client/cli/report/timeline.h"
#include "common/units.h"

/* How many names the table lists on a line, how many reasons for each kernel, and how many groups
 * of kernels. The JSON has no such limits. */
enum { NAMES_SHOWN = 4, REASONS_SHOWN = 3, GROUPS_SHOWN = 10 };

/* The JSON field for each enum outcome. */
static const char *const count_names[OUTCOME_COUNT] = {"hits", "compiles", "joined", "bypasses"};

static int by_wait(const void *left, const void *right)
{
    const struct kernel *a = left;
    const struct kernel *b = right;
    if (a->figures.waited < b->figures.waited)
        return 1;
    if (a->figures.waited > b->figures.waited)
        return -1;
    return strcmp(json_string_value(a->name), json_string_value(b->name));
}

static int64_t longest_in_one_process(const struct job_report *report)
{
    int64_t longest = 0;
    ARRAY_FOREACH (const struct process, process, &report->processes)
        if (process->waited > longest)
            longest = process->waited;
    return longest;
}

/* ---- As JSON. ---- */

static void set_number(json_t *object, const char *name, uint64_t number)
{
    json_object_set_new(object, name, json_integer((json_int_t)number));
}

/* Returns a new JSON object with the `figures`, and with `name` unless that is NULL. */
static json_t *json_of_figures(json_t *name, const struct figures *figures)
{
    json_t *object = json_object();
    if (name)
        json_object_set(object, "name", name);
    set_number(object, "requests", figures->requests);
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        set_number(object, count_names[i], figures->counts[i]);
    set_number(object, "waited_ns", (uint64_t)figures->waited);
    set_number(object, "longest_wait_ns", (uint64_t)figures->longest_wait);
    set_number(object, "saved_ns", (uint64_t)figures->saved);
    set_number(object, "failed", figures->failed);
    set_number(object, "framework_hits", figures->framework_hits);
    set_number(object, "resumed", figures->resumed);
    set_number(object, "resumed_took_ns", (uint64_t)figures->resumed_took);
    set_number(object, "spared_ns", (uint64_t)figures->spared);
    set_number(object, "ahead_used", figures->ahead_used);
    return object;
}

/* Returns a new JSON array with the name of each compile ahead that the job has not used. */
static json_t *unused_compiles_ahead(const struct job_report *report)
{
    json_t *names = json_array();
    ARRAY_FOREACH (const struct compile_ahead, compile, &report->compiles_ahead)
        if (!compile->was_used)
            json_array_append(names, compile->name);
    return names;
}

static void print_as_json(const struct job_report *report)
{
    json_t *whole = json_of_figures(NULL, &report->figures);
    json_t *kernels = json_array();
    json_t *nodes = json_array();
    for (size_t i = 0; i < report->kernels.count; i++) {
        const struct kernel *kernel = &report->kernels.items[i];
        json_t *object = json_of_figures(kernel->name, &kernel->figures);
        json_object_set(object, "entry_names", kernel->entry_names);
        json_object_set(object, "reasons", kernel->reasons);
        json_object_set(object, "compiled_on", kernel->compiled_on);
        json_object_set(object, "differed_on", kernel->differed_on);
        json_array_append_new(kernels, object);
    }
    for (size_t i = 0; i < report->nodes.count; i++) {
        const struct node *node = &report->nodes.items[i];
        json_t *object = json_of_figures(node->name, &node->figures);
        set_number(object, "differing_kernels", node->differing_kernels);
        json_array_append_new(nodes, object);
    }
    set_number(whole, "processes", report->processes.count);
    set_number(whole, "ahead_compiles", report->figures.ahead_compiles);
    json_object_set_new(whole, "ahead_unused", unused_compiles_ahead(report));
    set_number(whole, "damaged_files", report->damaged_files);
    json_object_set_new(whole, "kernels", kernels);
    json_object_set_new(whole, "nodes", nodes);
    json_object_set_new(whole, "reasons", reason_groups_of(report));
    print_json(whole);
}

/* ---- As a table. ---- */

static void print_row(const struct figures *figures, const char *name)
{
    const uint64_t *counts = figures->counts;
    printf("%9" PRIu64 "%9" PRIu64 "%9" PRIu64 "%9" PRIu64 "%10s%10s  ", counts[OUTCOME_HIT],
           counts[OUTCOME_JOINED], counts[OUTCOME_MISS], counts[OUTCOME_BYPASS],
           units_duration(figures->waited).text, units_duration(figures->longest_wait).text);
    print_text(span_of(name), 0);
    if (figures->failed)
        printf(" (%" PRIu64 " failed)", figures->failed);
    if (figures->ahead_used)
        printf(" (%" PRIu64 " compiled ahead)", figures->ahead_used);
    putchar('\n');
}

static void print_names(const char *words, const json_t *names)
{
    size_t count = json_array_size(names);
    if (!count)
        return;
    printf("%13s%s ", "", words);
    for (size_t i = 0; i < count && i < NAMES_SHOWN; i++) {
        if (i > 0)
            fputs(", ", stdout);
        print_text(span_of(json_string_value(json_array_get(names, i))), 0);
    }
    if (count > NAMES_SHOWN)
        printf(" and %zu more", count - NAMES_SHOWN);
    putchar('\n');
}

/* If the table `has_groups`, then leaves out a kernel's only reason where that reason is just that
 * the kernel is new. */
static void print_reasons(json_t *reasons, bool has_groups)
{
    size_t shown = 0;
    const char *reason;
    json_t *times;
    json_object_foreach (reasons, reason, times) {
        if (has_groups && json_object_size(reasons) == 1 &&
            span_starts(span_of(reason), span_of("new: ")))
            return;
        if (shown++ == REASONS_SHOWN) {
            printf("%13sand for %zu more reasons\n", "", json_object_size(reasons) - REASONS_SHOWN);
            return;
        }
        printf("%11" JSON_INTEGER_FORMAT "x ", json_integer_value(times));
        print_text(span_of(reason), 0);
        putchar('\n');
    }
}

static void print_reason_groups(const struct job_report *report)
{
    json_t *groups = reason_groups_of(report);
    size_t count = json_array_size(groups);
    if (count)
        printf("%9s  %s\n", "KERNELS", "REASON");
    for (size_t i = 0; i < count && i < GROUPS_SHOWN; i++) {
        const json_t *group = json_array_get(groups, i);
        const json_t *names = json_object_get(group, "kernels");
        printf("%9zu  ", json_array_size(names));
        print_text(span_of(json_string_value(json_object_get(group, "reason"))), 0);
        putchar('\n');
        print_names("for", names);
    }
    if (count > GROUPS_SHOWN)
        printf("%11sand %zu more reasons, which --json lists\n", "", count - GROUPS_SHOWN);
    if (count)
        putchar('\n');
    json_decref(groups);
}

static void print_note(const char *line)
{
    printf("  %s\n", line);
}

static void print_table(const struct job_report *report)
{
    const struct figures *all = &report->figures;
    print_count(all->requests, "request", "requests");
    fputs(" for ", stdout);
    print_count(report->kernels.count, "kernel", "kernels");
    fputs(", from ", stdout);
    print_count(report->processes.count, "process", "processes");
    fputs(" on ", stdout);
    print_count(report->nodes.count, "node", "nodes");
    puts(".");
    bool was_warm = all->counts[OUTCOME_HIT] == all->requests && !all->ahead_used;
    printf("The job started %s. No process waited more than %s in all",
           was_warm ? "warm" : "with kernels to compile",
           units_duration(longest_in_one_process(report)).text);
    if (all->saved)
        printf(", and %s of compiling was saved", units_duration(all->saved).text);
    puts(".");
    figures_print_notes(all, print_note);
    json_t *unused = unused_compiles_ahead(report);
    print_names("not used:", unused);
    json_decref(unused);
    putchar('\n');
    if (report->kernels.count > 1)
        print_reason_groups(report);
    printf("%9s%9s%9s%9s%10s%10s  %s\n", "HITS", "JOINED", "COMPILES", "BYPASSES", "WAITED",
           "LONGEST", "KERNEL");
    for (size_t i = 0; i < report->kernels.count; i++) {
        const struct kernel *kernel = &report->kernels.items[i];
        print_row(&kernel->figures, json_string_value(kernel->name));
        print_reasons(kernel->reasons, report->kernels.count > 1);
        if (report->nodes.count > 1)
            print_names("compiled on", kernel->compiled_on);
        print_names("the compiler or the headers differed on", kernel->differed_on);
    }
    print_row(all, "(all)");
}

/* ---- The command. ---- */

static void print_report(struct job_report *report, const char *directory, bool json)
{
    /* Sorting moves the kernels, so the events' kernel indexes are not valid afterwards. */
    if (report->kernels.count)
        qsort(report->kernels.items, report->kernels.count, sizeof(struct kernel), by_wait);
    if (json)
        print_as_json(report);
    else if (report->figures.requests)
        print_table(report);
    if (!report->figures.requests)
        complain(EXIT_DONE,
                 "no process has noted a request in %s: the job compiled nothing, could not write "
                 "there, or did not run under 'warmjit run --report'",
                 directory);
    if (report->damaged_files)
        complain(EXIT_DONE,
                 "%zu of the files in %s were cut short or damaged, so some requests "
                 "are missing",
                 report->damaged_files, directory);
}

static int run_report(struct arguments *arguments)
{
    const char *directory = NULL;
    const char *trace = NULL;
    size_t operands = 0;
    bool json = false;
    for (int option; (option = arguments_next(arguments)) != ARGUMENT_END;) {
        if (option == 'j') {
            json = true;
        } else if (option == 't') {
            trace = optarg;
        } else {
            directory = optarg;
            operands++;
        }
    }
    for (; optind < arguments->count; operands++)
        directory = arguments->items[optind++];
    if (operands != 1)
        return complain(EXIT_USAGE, "report takes one DIR; see 'warmjit report --help'");
    struct job_report report;
    struct error error;
    bool ok = job_report_read(&report, directory, &error) && compare_nodes(&report, &error);
    if (ok && trace)
        ok = timeline_write(&report, trace, &error);
    if (ok)
        print_report(&report, directory, json);
    job_report_free(&report);
    if (!ok)
        return complain_of(&error);
    return EXIT_DONE;
}

static const struct command_option report_options[] = {
    FLAG_ROW("--json", 'j', "print one JSON object, with every node and reason"),
    {NULL, "--trace", "FILE", 't', COMPLETE_FILES, "also write a timeline that Perfetto opens"},
    {0},
};

const struct command command_report = {
    .name = "report",
    .summary = "Show what a whole job compiled, and how long it waited",
    .synopsis = "DIR [--json] [--trace FILE]",
    .description =
        "Adds up what every process, on every node, has noted under 'warmjit run --report DIR'.\n"
        "For each kernel it shows the hits and compiles, the time that processes waited, why it\n"
        "missed, and which nodes differed.\n\n"
        "    srun warmjit run --report report.$SLURM_JOB_ID -- python app.py\n"
        "    warmjit report report.$SLURM_JOB_ID\n",
    .operands = COMPLETE_DIRECTORIES,
    .options = report_options,
    .run = run_report,
};
