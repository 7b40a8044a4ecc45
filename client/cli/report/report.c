/* warmjit report. */
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/cli/report/timeline.h"
#include "common/units.h"

/* The table names only so many of each; the JSON has them all. */
enum { NODES_SHOWN = 4, REASONS_SHOWN = 3 };

/* As enum outcome has them. */
static const char *const count_names[OUTCOME_COUNT] = {"hits", "compiles", "joined", "bypasses"};

static int by_wait(const void *left, const void *right)
{
    const struct kernel *a = left;
    const struct kernel *b = right;
    if (a->figures.waited != b->figures.waited)
        return a->figures.waited < b->figures.waited ? 1 : -1;
    return strcmp(json_string_value(a->name), json_string_value(b->name));
}

static int64_t longest_in_one_process(const struct job *job)
{
    int64_t longest = 0;
    for (size_t i = 0; i < job->processes.count; i++) {
        int64_t waited = JOB_ITEMS(struct process, job->processes)[i].waited;
        longest = waited > longest ? waited : longest;
    }
    return longest;
}

/* ---- As JSON. ---- */

static void set_number(json_t *object, const char *name, uint64_t number)
{
    json_object_set_new(object, name, json_integer((json_int_t)number));
}

/* `name` may be NULL. */
static json_t *json_of_figures(json_t *name, const struct figures *figures)
{
    json_t *object = name ? json_pack("{s:O}", "name", name) : json_object();
    set_number(object, "requests", figures->requests);
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        set_number(object, count_names[i], figures->counts[i]);
    set_number(object, "waited_ns", (uint64_t)figures->waited);
    set_number(object, "longest_wait_ns", (uint64_t)figures->longest_wait);
    set_number(object, "saved_ns", (uint64_t)figures->saved);
    return object;
}

static void print_as_json(const struct job *job)
{
    json_t *whole = json_of_figures(NULL, &job->figures);
    json_t *kernels = json_array();
    json_t *nodes = json_array();
    for (size_t i = 0; i < job->kernels.count; i++) {
        const struct kernel *kernel = &JOB_ITEMS(struct kernel, job->kernels)[i];
        json_t *object = json_of_figures(kernel->name, &kernel->figures);
        json_object_set(object, "entry_names", kernel->entry_names);
        json_object_set(object, "reasons", kernel->reasons);
        json_object_set(object, "compiled_on", kernel->compiled_on);
        json_object_set(object, "differed_on", kernel->differed_on);
        json_array_append_new(kernels, object);
    }
    for (size_t i = 0; i < job->nodes.count; i++) {
        const struct node *node = &JOB_ITEMS(struct node, job->nodes)[i];
        json_t *object = json_of_figures(node->name, &node->figures);
        set_number(object, "differing_kernels", node->differing_kernels);
        json_array_append_new(nodes, object);
    }
    set_number(whole, "processes", job->processes.count);
    set_number(whole, "damaged_files", job->damaged_files);
    json_object_set_new(whole, "kernels", kernels);
    json_object_set_new(whole, "nodes", nodes);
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
    putchar('\n');
}

static void print_nodes(const char *words, const json_t *names)
{
    size_t count = json_array_size(names);
    if (!count)
        return;
    printf("%13s%s ", "", words);
    for (size_t i = 0; i < count && i < NODES_SHOWN; i++) {
        fputs(i ? ", " : "", stdout);
        print_text(span_of(json_string_value(json_array_get(names, i))), 0);
    }
    if (count > NODES_SHOWN)
        printf(" and %zu more", count - NODES_SHOWN);
    putchar('\n');
}

static void print_reasons(json_t *reasons)
{
    size_t shown = 0;
    const char *reason;
    json_t *times;
    json_object_foreach (reasons, reason, times) {
        if (shown++ == REASONS_SHOWN) {
            printf("%13sand for %zu more reasons\n", "", json_object_size(reasons) - REASONS_SHOWN);
            return;
        }
        printf("%11" JSON_INTEGER_FORMAT "x ", json_integer_value(times));
        print_text(span_of(reason), 0);
        putchar('\n');
    }
}

static void print_table(const struct job *job)
{
    const struct figures *all = &job->figures;
    printf("%" PRIu64 " %s for %zu %s, from %zu %s on %zu %s.\n", all->requests,
           all->requests == 1 ? "request" : "requests", job->kernels.count,
           job->kernels.count == 1 ? "kernel" : "kernels", job->processes.count,
           job->processes.count == 1 ? "process" : "processes", job->nodes.count,
           job->nodes.count == 1 ? "node" : "nodes");
    printf("The job started %s. No process waited more than %s in all, and %s of compiling was "
           "saved.\n\n",
           all->counts[OUTCOME_HIT] == all->requests ? "warm" : "with kernels to compile",
           units_duration(longest_in_one_process(job)).text, units_duration(all->saved).text);
    printf("%9s%9s%9s%9s%10s%10s  %s\n", "HITS", "JOINED", "COMPILES", "BYPASSES", "WAITED",
           "LONGEST", "KERNEL");
    for (size_t i = 0; i < job->kernels.count; i++) {
        const struct kernel *kernel = &JOB_ITEMS(struct kernel, job->kernels)[i];
        print_row(&kernel->figures, json_string_value(kernel->name));
        print_reasons(kernel->reasons);
        if (job->nodes.count > 1)
            print_nodes("compiled on", kernel->compiled_on);
        print_nodes("the compiler or the headers differed on", kernel->differed_on);
    }
    print_row(all, "(all)");
}

/* ---- The command. ---- */

static void print_job(struct job *job, const char *directory, bool json)
{
    /* From here on, the events no longer find their kernels. */
    if (job->kernels.count)
        qsort(job->kernels.items.data, job->kernels.count, sizeof(struct kernel), by_wait);
    if (json)
        print_as_json(job);
    else if (job->figures.requests)
        print_table(job);
    if (!job->figures.requests)
        complain(EXIT_DONE,
                 "no process has noted a request in %s: the job compiled nothing, could not write "
                 "there, or did not run under 'warmjit run --report'",
                 directory);
    if (job->damaged_files)
        complain(EXIT_DONE,
                 "%zu of the files in %s were cut short or damaged, so some requests "
                 "are missing",
                 job->damaged_files, directory);
}

static int run_report(struct arguments *arguments)
{
    const char *directory = NULL;
    const char *trace = NULL;
    size_t operands = 0;
    bool json = false;
    for (int option; (option = arguments_next(arguments)) != ARGUMENT_END;) {
        json |= option == 'j';
        trace = option == 't' ? optarg : trace;
        directory = option == ARGUMENT_OPERAND ? optarg : directory;
        operands += option == ARGUMENT_OPERAND;
    }
    for (; optind < arguments->count; operands++)
        directory = arguments->items[optind++];
    if (operands != 1)
        return complain(EXIT_USAGE, "report takes one DIR; see 'warmjit report --help'");
    struct job job;
    struct error error;
    bool ok = job_read(&job, directory, &error) && (!trace || timeline_write(&job, trace, &error));
    if (ok)
        print_job(&job, directory, json);
    job_free(&job);
    return ok ? EXIT_DONE : complain_of(&error);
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
