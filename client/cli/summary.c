#include "client/cli/summary.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/cli/report/figures.h"
#include "client/cli/report/log_reader.h"
#include "client/lib/sightings.h"
#include "client/lib/summary_directory.h"
#include "client/lib/verify.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/places.h"
#include "common/settings.h"
#include "common/skip.h"

#define DIRECTORY_PREFIX "summary-"
/* A run locks its directory just after creating it, so a younger directory may yet be locked. */
#define ABANDONED_AFTER (60 * SECOND)

enum { REASONS_SHOWN = 16 };

/* ---- Adding up the logs. ---- */

/* One reason for a bypass. */
struct reason {
    char *text;
    uint64_t count;
    int64_t first_given;
};

struct totals {
    struct figures figures;
    uint64_t failed_verifications;
    ARRAY(struct reason) reasons;
};

/* Counts the first line of `text` as the reason for a bypass that happened at `time`. */
static void count_reason(struct totals *totals, struct span text, int64_t time)
{
    struct span line = span_cut(&text, '\n');
    if (!line.size)
        return;
    ARRAY_FOREACH (struct reason, reason, &totals->reasons) {
        if (span_is(line, reason->text)) {
            reason->count++;
            reason->first_given = deadline_earlier(reason->first_given, time);
            return;
        }
    }
    char *copy = strndup(line.data, line.size);
    if (!copy)
        return;
    ARRAY_PUSH(&totals->reasons, (struct reason){copy, 1, time});
    if (totals->reasons.failed)
        free(copy);
}

/* Counts the calls that the shim intercepted. A log may also hold requests that the process made
 * through the C library, and the ends of bypasses whose "bypass" frames have been counted. */
static void count_frame(const char *file, const struct frame *frame, void *context)
{
    (void)file;
    struct totals *totals = context;
    wire_value body = frame->body;
    enum outcome outcome = OUTCOME_BYPASS;
    struct span reason = log_text(body, "reason");
    if (span_is(frame->type, "request") && get_bool(get_field(body, "served"))) {
        outcome = outcome_parse(log_text(body, "cache"));
        reason = log_text(body, "warning");
        if (span_starts(reason, span_of(VERIFY_FAILED)))
            totals->failed_verifications++;
    } else if (!span_is(frame->type, "bypass")) {
        return;
    }
    figures_add(&totals->figures, outcome, body);
    if (outcome == OUTCOME_BYPASS)
        count_reason(totals, reason, log_began(body) + log_duration(body, "waited_ns"));
}

static int by_first_given(const void *left, const void *right)
{
    const struct reason *a = left;
    const struct reason *b = right;
    return (a->first_given > b->first_given) - (a->first_given < b->first_given);
}

static void print_note(const char *line)
{
    complain(EXIT_DONE, "  %s", line);
}

static void print_totals(struct totals *totals, const char *coverage)
{
    const uint64_t *counts = totals->figures.counts;
    complain(EXIT_DONE,
             "%" PRIu64 " hits, %" PRIu64 " joins, %" PRIu64 " compiles, %" PRIu64
             " bypasses; %.2f compile seconds saved (%s)",
             counts[OUTCOME_HIT], counts[OUTCOME_JOINED], counts[OUTCOME_MISS],
             counts[OUTCOME_BYPASS], (double)totals->figures.saved / (double)SECOND, coverage);
    figures_print_notes(&totals->figures, print_note);
    struct reason *reasons = totals->reasons.items;
    if (totals->reasons.count)
        qsort(reasons, totals->reasons.count, sizeof *reasons, by_first_given);
    for (size_t i = 0; i < totals->reasons.count && i < REASONS_SHOWN; i++)
        complain(EXIT_DONE, "  %" PRIu64 " bypassed: %s", reasons[i].count, reasons[i].text);
    if (totals->failed_verifications)
        complain(EXIT_DONE, "  %" PRIu64 " failed verification", totals->failed_verifications);
}

static void print_sighting(const struct sighting *sighting, bool compiled_nothing)
{
    if (!sighting->compiler)
        complain(EXIT_DONE, "  loaded %s, which is not served", sighting->title);
    else if (skip_includes(sighting->compiler))
        complain(EXIT_DONE, "  loaded %s, which WARMJIT_SKIP leaves alone", sighting->title);
    else if (compiled_nothing)
        complain(EXIT_DONE,
                 "  loaded %s but compiled nothing with it, as when a program's own cache has "
                 "every kernel",
                 sighting->title);
}

/* Names the compilers that the command's processes have loaded, apart from those that the totals
 * account for. `compiled_nothing` means that the logs are whole, and empty. */
static void print_sightings(const char *directory, bool compiled_nothing)
{
    bool saw_any = false;
    for (size_t row = 0; row < COUNT_OF(sightings); row++) {
        if (!summary_directory_has_mark(directory, sightings[row].file_prefix))
            continue;
        saw_any = true;
        print_sighting(&sightings[row], compiled_nothing);
    }
    if (compiled_nothing && !saw_any)
        print_note("no process that has the shim loaded a compiler that warmjit knows");
}

void summary_print(const struct run_summary *summary)
{
    char host[HOST_NAME_MAX + 1] = "";
    char coverage[256];
    gethostname(host, sizeof host - 1);
    if (scope_rank())
        snprintf(coverage, sizeof coverage, "rank %s, on %s only", scope_rank(), host);
    else
        snprintf(coverage, sizeof coverage, "this command, on %s only", host);

    struct totals totals = {0};
    struct error error;
    size_t damaged_files;
    bool read_all = logs_read(summary->directory, count_frame, &totals, &damaged_files, &error);
    bool alarm_raised = recv(summary->alarm, &(char){0}, 1, 0) >= 0;
    if (totals.figures.requests)
        print_totals(&totals, coverage);
    bool is_whole = read_all && !damaged_files && !alarm_raised &&
                    file_is_at(summary->lock, summary->directory);
    if (!is_whole)
        complain(EXIT_DONE,
                 "the summary is incomplete (%s): %s was removed, or some process could not write "
                 "it; --report works from any node or container",
                 coverage, summary->directory);
    else if (!totals.figures.requests)
        complain(EXIT_DONE, "nothing was intercepted (%s)", coverage);
    print_sightings(summary->directory, is_whole && !totals.figures.requests);
    ARRAY_FOREACH (struct reason, reason, &totals.reasons)
        free(reason->text);
    ARRAY_FREE(&totals.reasons);
}

/* ---- The directory. ---- */

/* Returns a descriptor that holds the lock on `directory`, or -1 if the lock cannot be had. */
static int lock_directory(const char *directory)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0) {
        file_close_after(fd, false);
        return -1;
    }
    return fd;
}

/* Removes the directories of earlier runs that SIGKILL ended before they could clean up. */
static void remove_abandoned_directories(const char *runtime)
{
    char pattern[PATH_MAX];
    glob_t found = {0};
    path_format(pattern, "%s/" DIRECTORY_PREFIX "*", runtime);
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *directory = found.gl_pathv[i];
        struct stat status;
        if (lstat(directory, &status) != 0 ||
            clock_nanoseconds(status.st_mtim) > clock_wall() - ABANDONED_AFTER)
            continue;
        int lock = lock_directory(directory);
        if (lock >= 0) {
            directory_remove(directory);
            close(lock);
        }
    }
    globfree(&found);
}

/* Makes a new directory ready for use by child processes. */
static bool publish_directory(struct run_summary *summary, struct error *error)
{
    summary->lock = lock_directory(summary->directory);
    if (summary->lock < 0)
        return error_errno(error, ERROR_SERVICE, "cannot lock %s", summary->directory);
    struct sockaddr_un address;
    socklen_t size = summary_directory_alarm_address(summary->directory, &address);
    summary->alarm = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (summary->alarm < 0 || bind(summary->alarm, (struct sockaddr *)&address, size) != 0)
        return error_errno(error, ERROR_SERVICE, "cannot create a socket for --summary");
    if (setenv(setting_name(SETTING_SUMMARY_DIR), summary->directory, 1) != 0)
        return error_set(error, ERROR_SERVICE, "out of memory");
    return true;
}

bool summary_begin(struct run_summary *summary, struct error *error)
{
    *summary = (struct run_summary){.lock = -1, .alarm = -1};
    char runtime[PATH_MAX];
    if (!places_runtime(runtime, error))
        return false;
    remove_abandoned_directories(runtime);
    path_format(summary->directory, "%s/" DIRECTORY_PREFIX "XXXXXX", runtime);
    if (!mkdtemp(summary->directory))
        return error_errno(error, ERROR_SERVICE, "cannot create %s", summary->directory);
    if (publish_directory(summary, error))
        return true;
    summary_remove(summary);
    return false;
}

void summary_remove(struct run_summary *summary)
{
    /* Renaming first keeps a process that outlives the command from adding a log meanwhile. */
    char renamed[PATH_MAX];
    if (path_format(renamed, "%s.ended", summary->directory) &&
        rename(summary->directory, renamed) == 0)
        directory_remove(renamed);
    if (summary->lock >= 0)
        close(summary->lock);
    if (summary->alarm >= 0)
        close(summary->alarm);
}
