/* warmjit warm. */
#include "client/cli/warm/warm.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/cli.h"
#include "client/cli/print.h"
#include "client/lib/result.h"
#include "common/clock.h"
#include "common/units.h"

/* Requests in flight: enough for the largest node, and few enough to hold in memory. */
enum { WINDOW = 512 };

#define PROGRESS_INTERVAL (200 * MILLISECOND)

struct warming {
    wj_batch *batch;
    struct {
        wj_job *job; /* NULL in a free slot */
        struct chore *chore;
    } slots[WINDOW];
    size_t in_flight;
    size_t total, compiled, cached, skipped, failed;
    json_t *failures;
    struct error warning; /* the last one printed */
    bool outage;
    bool on_terminal;
    int64_t began;
    int64_t shown;
};

static size_t finished(const struct warming *warming)
{
    return warming->compiled + warming->cached + warming->skipped + warming->failed;
}

static void clear_progress(struct warming *warming)
{
    if (warming->shown)
        fputs("\r\033[K", stderr);
    warming->shown = 0;
}

/* Hits come back at once, so what is still to come will mostly be compiled. */
static void show_progress(struct warming *warming)
{
    int64_t now = clock_now();
    if (!warming->on_terminal || now - warming->shown < PROGRESS_INTERVAL)
        return;
    warming->shown = now;
    fprintf(stderr, "\r\033[K%zu/%zu: %zu compiled, %zu cached, %zu failed", finished(warming),
            warming->total, warming->compiled, warming->cached, warming->failed);
    if (warming->compiled)
        fprintf(stderr, "; %s left",
                units_duration((now - warming->began) / (int64_t)warming->compiled *
                               (int64_t)(warming->total - finished(warming)))
                    .text);
}

static void note_failure(struct warming *warming, const struct chore *chore, const char *message,
                         const char *log)
{
    warming->failed++;
    json_array_append_new(warming->failures,
                          json_pack("{s:o, s:o, s:o}", "what", json_of_text(span_of(chore->label)),
                                    "message", json_of_text(span_of(message)), "log",
                                    json_of_text(span_of(log))));
}

static void start(struct warming *warming, struct chore *chore)
{
    struct error error;
    wj_job *job = chore_submit(chore, warming->batch, &error);
    if (job) {
        size_t slot = 0;
        while (warming->slots[slot].job)
            slot++;
        warming->slots[slot].job = job;
        warming->slots[slot].chore = chore;
        warming->in_flight++;
    } else if (error.kind == ERROR_REFUSED) {
        clear_progress(warming);
        complain(EXIT_DONE, "skipping %s: %s", chore->label, error.text);
        warming->skipped++;
    } else {
        note_failure(warming, chore, error.text, "");
    }
}

static void account(struct warming *warming, const struct chore *chore, const wj_result *result)
{
    const char *warning = wj_result_warning(result);
    bool answered = result_answer(result);
    if (answered && *warning && strcmp(warning, warming->warning.text) != 0) {
        clear_progress(warming);
        complain(EXIT_DONE, "%s", warning);
        error_set(&warming->warning, ERROR_SERVICE, "%s", warning);
    }
    wj_status status = wj_result_status(result);
    warming->outage |= status == WJ_ERROR_SERVICE || status == WJ_ERROR_TOOLCHAIN;
    if (status != WJ_OK)
        note_failure(warming, chore, !answered && *warning ? warning : wj_result_message(result),
                     wj_result_log(result));
    else if (wj_result_cache(result) == WJ_CACHE_HIT || wj_result_cache(result) == WJ_CACHE_JOINED)
        warming->cached++;
    else
        warming->compiled++;
}

static void await_one(struct warming *warming)
{
    wj_job *job = batch_next(warming->batch, clock_now() + PROGRESS_INTERVAL);
    size_t slot = 0;
    while (job && warming->slots[slot].job != job)
        slot++;
    /* None, if it has had to be sent again under another name. */
    wj_result *result = job ? batch_wait(job, clock_now()) : NULL;
    if (result) {
        account(warming, warming->slots[slot].chore, result);
        warming->slots[slot].job = NULL;
        warming->in_flight--;
    }
    wj_result_free(result);
    show_progress(warming);
}

static const char *text_in(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

/* The line of a log that says most. */
static struct span first_error(struct span log)
{
    while (log.size) {
        struct span line = span_cut(&log, '\n');
        if (span_contains(line, "error"))
            return line;
    }
    return log;
}

static int by_label(const void *a, const void *b)
{
    return strverscmp(text_in(*(json_t *const *)a, "what"), text_in(*(json_t *const *)b, "what"));
}

/* They end in any order, and are listed by line. */
static json_t *sorted(json_t *failures)
{
    size_t count = json_array_size(failures);
    json_t **items = calloc(count + 1, sizeof(json_t *));
    if (!items)
        return failures;
    for (size_t i = 0; i < count; i++)
        items[i] = json_array_get(failures, i);
    qsort(items, count, sizeof(json_t *), by_label);
    json_t *result = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(result, items[i]);
    free(items);
    json_decref(failures);
    return result;
}

static void report_all(struct warming *warming, enum summary summary)
{
    json_t *failures = sorted(warming->failures);
    clear_progress(warming);
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *failure = json_array_get(failures, i);
        struct span line = first_error(span_of(text_in(failure, "log")));
        complain(EXIT_SOURCE, "%s: %.*s", text_in(failure, "what"),
                 SPAN_ARG(line.size ? line : span_of(text_in(failure, "message"))));
    }
    if (summary == SUMMARY_JSON)
        print_json(json_pack("{s:I, s:I, s:I, s:I, s:O}", "compiled", (json_int_t)warming->compiled,
                             "cached", (json_int_t)warming->cached, "skipped",
                             (json_int_t)warming->skipped, "failed", (json_int_t)warming->failed,
                             "failures", failures));
    else if (summary == SUMMARY_TEXT)
        printf("%zu compiled, %zu already cached, %zu skipped and %zu failed, in %s.\n",
               warming->compiled, warming->cached, warming->skipped, warming->failed,
               units_duration(clock_now() - warming->began).text);
    json_decref(failures);
}

static bool prepare(struct workload *workload, struct error *error)
{
    bool disabled = false;
    if (!settings_check(error) || !settings_anchor(error) ||
        !setting_flag(SETTING_DISABLE, &disabled, error) || !workload_load(workload, error))
        return false;
    /* A line that names "-" would otherwise wait for the terminal. */
    if (!freopen("/dev/null", "r", stdin))
        return error_errno(error, ERROR_SERVICE, "cannot open /dev/null");
    return !disabled ||
           error_set(error, ERROR_INVALID, "WARMJIT_DISABLE is on, so there is no cache to warm");
}

int warm_workload(struct workload *workload, enum summary summary, struct buffer *entries)
{
    struct error error;
    if (!prepare(workload, &error))
        return complain_of(&error);
    struct warming warming = {.batch = batch_new_background(entries),
                              .failures = json_array(),
                              .on_terminal = isatty(STDERR_FILENO),
                              .began = clock_now()};
    struct chore *chores = workload_chores(workload, &warming.total);
    for (size_t next = 0; finished(&warming) < warming.total;) {
        if (next < warming.total && warming.in_flight < WINDOW)
            start(&warming, &chores[next++]);
        else
            await_one(&warming);
    }
    wj_batch_free(warming.batch);
    report_all(&warming, summary);
    return warming.outage ? EXIT_SERVICE : warming.failed ? EXIT_SOURCE : EXIT_DONE;
}

static int run_warm(struct arguments *arguments)
{
    struct workload workload = {0};
    struct buffer entries = {0};
    struct error error;
    enum summary summary = SUMMARY_TEXT;
    bool ok = true;
    for (int option; ok && (option = arguments_next(arguments)) != ARGUMENT_END;) {
        if (option == 'j')
            summary = SUMMARY_JSON;
        else if (option == 'a')
            ok = workload_add_arch(&workload, optarg, &error);
        else if (option == ARGUMENT_OPERAND)
            workload_add_source(&workload, optarg);
    }
    while (ok && optind < arguments->count)
        workload_add_source(&workload, arguments->items[optind++]);
    ok = ok && (workload.sources.size ||
                error_set(&error, ERROR_INVALID,
                          "warm needs a plan or a recording; see 'warmjit warm --help'"));
    int status = ok ? warm_workload(&workload, summary, &entries) : complain_of(&error);
    buffer_free(&entries);
    workload_free(&workload);
    return status;
}

static const struct command_option warm_options[] = {
    {'a', NULL, "--arch", "TARGET", COMPLETE_NOTHING,
     "compile recordings for this target instead of their own, and likewise the lines of a plan "
     "that name none"},
    FLAG_ROW('j', "--json", "print the counts, and each failure with its log"),
    {0},
};

const struct command command_warm = {
    .name = "warm",
    .summary = "Compile a plan or a recording ahead of time",
    .synopsis = "PLAN_OR_RECORDING... [--arch TARGET[,TARGET]...] [--json]",
    .description =
        "Compiles on all cores, and needs no GPU. Other requests go first, and what is cached\n"
        "is skipped. Failures are listed at the end, and make the exit status 1; or 3, if the\n"
        "daemon or a compiler cannot be had.\n\n"
        "A recording is a directory from 'warmjit run --record'. A plan is a text file, or -,\n"
        "with the arguments of one 'warmjit compile' on each line, or 'link' and those of a\n"
        "link. Paths are relative to the plan, and braces multiply out:\n\n"
        "    k.cu --arch sm_{80,90} -DN={1,2,4}   # six kernels\n",
    .operands = COMPLETE_FILES,
    .options = warm_options,
    .run = run_warm,
};
