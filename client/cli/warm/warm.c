/* warmjit warm. */
#include "client/cli/warm/warm.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/lib/result.h"
#include "common/clock.h"
#include "common/units.h"

/* Requests in flight: enough for the largest node, and few enough to hold in memory. */
enum { IN_FLIGHT_LIMIT = 512 };

#define PROGRESS_INTERVAL (200 * MILLISECOND)

struct progress {
    wj_batch *batch;
    struct {
        wj_job *job; /* NULL in a free slot */
        struct work_item *item;
    } slots[IN_FLIGHT_LIMIT];
    size_t in_flight;
    size_t total, compiled, cached, skipped, failed;
    size_t failed_as_recorded; /* which are among the compiled and the cached */
    json_t *failures;
    struct error warning; /* the last one printed */
    bool service_failed;
    bool on_terminal;
    int64_t began;
    int64_t last_shown;
};

static size_t finished(const struct progress *progress)
{
    return progress->compiled + progress->cached + progress->skipped + progress->failed;
}

static void clear_progress(struct progress *progress)
{
    if (progress->last_shown)
        fputs("\r\033[K", stderr);
    progress->last_shown = 0;
}

/* Hits come back at once, so what is still to come will mostly be compiled. */
static void show_progress(struct progress *progress)
{
    int64_t now = clock_now();
    if (!progress->on_terminal || now - progress->last_shown < PROGRESS_INTERVAL)
        return;
    progress->last_shown = now;
    fprintf(stderr, "\r\033[K%zu/%zu: %zu compiled, %zu cached, %zu failed", finished(progress),
            progress->total, progress->compiled, progress->cached, progress->failed);
    if (progress->compiled)
        fprintf(stderr, "; %s left",
                units_duration((now - progress->began) / (int64_t)progress->compiled *
                               (int64_t)(progress->total - finished(progress)))
                    .text);
}

static void note_failure(struct progress *progress, const struct work_item *item,
                         const char *message, const char *log)
{
    progress->failed++;
    json_array_append_new(progress->failures,
                          json_pack("{s:o, s:o, s:o}", "what", json_of_text(span_of(item->label)),
                                    "message", json_of_text(span_of(message)), "log",
                                    json_of_text(span_of(log))));
}

static void submit(struct progress *progress, struct work_item *item)
{
    struct error error;
    wj_job *job = work_item_submit(item, progress->batch, &error);
    if (job) {
        size_t slot = 0;
        while (progress->slots[slot].job)
            slot++;
        progress->slots[slot].job = job;
        progress->slots[slot].item = item;
        progress->in_flight++;
    } else if (error.kind == ERROR_REFUSED) {
        clear_progress(progress);
        complain(EXIT_DONE, "skipping %s: %s", item->label, error.text);
        progress->skipped++;
    } else {
        note_failure(progress, item, error.text, "");
    }
}

static void count_result(struct progress *progress, const struct work_item *item,
                         const wj_result *result)
{
    const char *warning = wj_result_warning(result);
    bool answered = result_answer(result);
    if (answered && *warning && strcmp(warning, progress->warning.text) != 0) {
        clear_progress(progress);
        complain(EXIT_DONE, "%s", warning);
        error_set(&progress->warning, ERROR_SERVICE, "%s", warning);
    }
    wj_status status = wj_result_status(result);
    progress->service_failed |= status == WJ_ERROR_SERVICE || status == WJ_ERROR_TOOLCHAIN;
    bool as_recorded = status != WJ_OK && answered && item->had_failed;
    progress->failed_as_recorded += as_recorded;
    if (status != WJ_OK && !as_recorded)
        note_failure(progress, item, !answered && *warning ? warning : wj_result_message(result),
                     wj_result_log(result));
    else if (wj_result_cache(result) == WJ_CACHE_HIT || wj_result_cache(result) == WJ_CACHE_JOINED)
        progress->cached++;
    else
        progress->compiled++;
}

static void wait_for_one(struct progress *progress)
{
    wj_job *job = batch_next(progress->batch, clock_now() + PROGRESS_INTERVAL);
    size_t slot = 0;
    while (job && progress->slots[slot].job != job)
        slot++;
    /* None, if it has had to be sent again under another name. */
    wj_result *result = job ? batch_wait(job, clock_now()) : NULL;
    if (result) {
        count_result(progress, progress->slots[slot].item, result);
        progress->slots[slot].job = NULL;
        progress->in_flight--;
    }
    wj_result_free(result);
    show_progress(progress);
}

static const char *string_field(const json_t *object, const char *name)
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
    return strverscmp(string_field(*(json_t *const *)a, "what"),
                      string_field(*(json_t *const *)b, "what"));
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

static void print_results(struct progress *progress, enum summary summary)
{
    json_t *failures = sorted(progress->failures);
    clear_progress(progress);
    for (size_t i = 0; i < json_array_size(failures); i++) {
        const json_t *failure = json_array_get(failures, i);
        struct span line = first_error(span_of(string_field(failure, "log")));
        complain(EXIT_SOURCE, "%s: %.*s", string_field(failure, "what"),
                 SPAN_ARG(line.size ? line : span_of(string_field(failure, "message"))));
    }
    if (summary == SUMMARY_JSON)
        print_json(json_pack("{s:I, s:I, s:I, s:I, s:I, s:O}", "compiled",
                             (json_int_t)progress->compiled, "cached", (json_int_t)progress->cached,
                             "skipped", (json_int_t)progress->skipped, "failed",
                             (json_int_t)progress->failed, "failed_as_recorded",
                             (json_int_t)progress->failed_as_recorded, "failures", failures));
    else if (summary == SUMMARY_TEXT)
        printf("%zu compiled, %zu already cached, %zu skipped and %zu failed, in %s.\n",
               progress->compiled, progress->cached, progress->skipped, progress->failed,
               units_duration(clock_now() - progress->began).text);
    if (summary == SUMMARY_TEXT && progress->failed_as_recorded)
        printf("%zu of those do not compile, and did not when they were recorded.\n",
               progress->failed_as_recorded);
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
    struct progress progress = {.batch = batch_new_background(entries),
                                .failures = json_array(),
                                .on_terminal = isatty(STDERR_FILENO),
                                .began = clock_now()};
    struct work_item *items = workload_items(workload, &progress.total);
    for (size_t next = 0; finished(&progress) < progress.total;) {
        if (next < progress.total && progress.in_flight < IN_FLIGHT_LIMIT)
            submit(&progress, &items[next++]);
        else
            wait_for_one(&progress);
    }
    wj_batch_free(progress.batch);
    print_results(&progress, summary);
    if (progress.service_failed)
        return EXIT_SERVICE;
    return progress.failed ? EXIT_SOURCE : EXIT_DONE;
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
    {NULL, "--arch", "TARGET", 'a', COMPLETE_NOTHING,
     "compile recordings for this target instead of their own, and likewise the lines of a plan "
     "that name none"},
    FLAG_ROW("--json", 'j', "print the counts, and each failure with its log"),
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
