#include "client/cli/warm/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/print.h"
#include "client/lib/result.h"
#include "common/units.h"

#define ERASE_LINE "\r\033[K"

void progress_begin(struct progress *progress, size_t total)
{
    *progress = (struct progress){
        .total = total, .on_terminal = isatty(STDERR_FILENO), .began = clock_now()};
}

size_t progress_finished(const struct progress *progress)
{
    return progress->compiled + progress->cached + progress->skipped + progress->failed;
}

/* ---- The progress line. ---- */

static void erase_progress_line(struct progress *progress)
{
    if (progress->last_shown)
        fputs(ERASE_LINE, stderr);
    progress->last_shown = 0;
}

void progress_show(struct progress *progress)
{
    int64_t now = clock_now();
    if (!progress->on_terminal || now - progress->last_shown < PROGRESS_INTERVAL)
        return;
    progress->last_shown = now;
    size_t finished = progress_finished(progress);
    fprintf(stderr, ERASE_LINE "%zu/%zu: %zu compiled, %zu cached, %zu failed", finished,
            progress->total, progress->compiled, progress->cached, progress->failed);
    if (!progress->compiled)
        return;
    /* Hits come back at once, so the estimate assumes that every remaining item is compiled. */
    int64_t time_per_compile = (now - progress->began) / (int64_t)progress->compiled;
    fprintf(stderr, "; %s left",
            units_duration(time_per_compile * (int64_t)(progress->total - finished)).text);
}

/* ---- Counting. ---- */

static void count_failure(struct progress *progress, const struct work_item *item,
                          const char *message, const char *log)
{
    progress->failed++;
    struct failure failure = {item->label, strdup(message), strdup(log)};
    ARRAY_PUSH(&progress->failures, failure);
    if (progress->failures.failed || !failure.message || !failure.log)
        exit(complain(EXIT_SERVICE, "out of memory"));
}

void progress_count_error(struct progress *progress, const struct work_item *item,
                          const struct error *error)
{
    if (error->kind != ERROR_REFUSED) {
        count_failure(progress, item, error->text, "");
        return;
    }
    erase_progress_line(progress);
    complain(EXIT_DONE, "skipping %s: %s", item->label, error->text);
    progress->skipped++;
}

void progress_count_result(struct progress *progress, const struct work_item *item,
                           const wj_result *result)
{
    const char *warning = wj_result_warning(result);
    bool answered = result_answer(result);
    if (answered && *warning && strcmp(warning, progress->last_warning.text) != 0) {
        erase_progress_line(progress);
        complain(EXIT_DONE, "%s", warning);
        error_set(&progress->last_warning, ERROR_SERVICE, "%s", warning);
    }
    wj_status status = wj_result_status(result);
    if (status == WJ_ERROR_SERVICE || status == WJ_ERROR_TOOLCHAIN)
        progress->service_failed = true;
    if (status != WJ_OK && answered && item->had_failed) {
        progress->failed_as_recorded++;
    } else if (status != WJ_OK) {
        const char *message = wj_result_message(result);
        if (!answered && *warning)
            message = warning;
        count_failure(progress, item, message, wj_result_log(result));
        return;
    }
    if (wj_result_cache(result) == WJ_CACHE_HIT || wj_result_cache(result) == WJ_CACHE_JOINED)
        progress->cached++;
    else
        progress->compiled++;
}

/* ---- The results. ---- */

/* Returns the first line of the failure's log that mentions an error, or else the message. */
static struct span describe_failure(const struct failure *failure)
{
    for (struct span log = span_of(failure->log); log.size;) {
        struct span line = span_cut(&log, '\n');
        if (span_contains(line, "error"))
            return line;
    }
    return span_of(failure->message);
}

static int by_label(const void *left, const void *right)
{
    const struct failure *a = left;
    const struct failure *b = right;
    return strverscmp(a->label, b->label);
}

static void print_totals_as_json(const struct progress *progress)
{
    json_t *failures = json_array();
    ARRAY_FOREACH (const struct failure, failure, &progress->failures)
        json_array_append_new(failures, json_pack("{s:o, s:o, s:o}", "what",
                                                  json_of_text(span_of(failure->label)), "message",
                                                  json_of_text(span_of(failure->message)), "log",
                                                  json_of_text(span_of(failure->log))));
    print_json(json_pack("{s:I, s:I, s:I, s:I, s:I, s:o}", "compiled",
                         (json_int_t)progress->compiled, "cached", (json_int_t)progress->cached,
                         "skipped", (json_int_t)progress->skipped, "failed",
                         (json_int_t)progress->failed, "failed_as_recorded",
                         (json_int_t)progress->failed_as_recorded, "failures", failures));
}

static void print_totals_as_text(const struct progress *progress)
{
    printf("%zu compiled, %zu already cached, %zu skipped and %zu failed, in %s.\n",
           progress->compiled, progress->cached, progress->skipped, progress->failed,
           units_duration(clock_now() - progress->began).text);
    if (progress->failed_as_recorded)
        printf("%zu of those do not compile, and did not when they were recorded.\n",
               progress->failed_as_recorded);
}

int progress_end(struct progress *progress, enum totals_format format)
{
    erase_progress_line(progress);
    /* Compiles end in any order. Sorting by label lists the failures in the plan's order. */
    if (progress->failures.count)
        qsort(progress->failures.items, progress->failures.count, sizeof(struct failure), by_label);
    ARRAY_FOREACH (const struct failure, failure, &progress->failures) {
        struct span description = describe_failure(failure);
        complain(EXIT_SOURCE, "%s: %.*s", failure->label, SPAN_ARG(description));
    }
    if (format == TOTALS_JSON)
        print_totals_as_json(progress);
    else if (format == TOTALS_TEXT)
        print_totals_as_text(progress);
    ARRAY_FOREACH (struct failure, failure, &progress->failures) {
        free(failure->message);
        free(failure->log);
    }
    ARRAY_FREE(&progress->failures);
    if (progress->service_failed)
        return EXIT_SERVICE;
    if (progress->failed)
        return EXIT_SOURCE;
    return EXIT_DONE;
}
