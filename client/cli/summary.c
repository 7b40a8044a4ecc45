#include "client/cli/summary.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/arguments.h"
#include "client/lib/tally.h"
#include "common/clock.h"
#include "common/files.h"
#include "common/places.h"
#include "common/settings.h"

enum { REASON_LIMIT = 16 };

struct totals {
    uint64_t counts[TALLY_KINDS];
    int64_t saved;
    struct {
        struct span text;
        uint64_t count;
    } reasons[REASON_LIMIT];
};

static void add_line(struct totals *totals, struct span line)
{
    unsigned long kind = strtoul(span_cut(&line, ' ').data, NULL, 10);
    int64_t time = strtoll(span_cut(&line, ' ').data, NULL, 10);
    if (kind >= TALLY_KINDS)
        return;
    totals->counts[kind]++;
    totals->saved += kind == TALLY_HIT || kind == TALLY_JOIN ? time : 0;
    for (size_t i = 0; i < REASON_LIMIT && kind == TALLY_BYPASS && line.size; i++) {
        if (!totals->reasons[i].count || span_equal(totals->reasons[i].text, line)) {
            totals->reasons[i].text = line;
            totals->reasons[i].count++;
            return;
        }
    }
}

static void print_totals(struct span tally, const char *coverage)
{
    struct totals totals = {0};
    while (tally.size)
        add_line(&totals, span_cut(&tally, '\n'));
    const uint64_t *counts = totals.counts;
    complain(EXIT_DONE,
             "%" PRIu64 " hits, %" PRIu64 " joins, %" PRIu64 " compiles, %" PRIu64
             " bypasses; %.2f compile seconds saved (%s)",
             counts[TALLY_HIT], counts[TALLY_JOIN], counts[TALLY_COMPILE], counts[TALLY_BYPASS],
             (double)totals.saved / (double)SECOND, coverage);
    for (size_t i = 0; i < REASON_LIMIT && totals.reasons[i].count; i++)
        complain(EXIT_DONE, "  %" PRIu64 " bypassed: %.*s", totals.reasons[i].count,
                 SPAN_ARG(totals.reasons[i].text));
    if (counts[TALLY_DIFFERENCE])
        complain(EXIT_DONE, "  %" PRIu64 " failed verification", counts[TALLY_DIFFERENCE]);
}

bool summary_begin(struct tally *tally, struct error *error)
{
    char runtime[PATH_MAX];
    if (!places_runtime(runtime, error))
        return false;
    path_format(tally->path, "%s/tally-XXXXXX", runtime);
    tally->file = mkostemp(tally->path, O_CLOEXEC);
    if (tally->file < 0)
        return error_errno(error, ERROR_SERVICE, "cannot create %s", tally->path);
    struct sockaddr_un address;
    socklen_t size = tally_alarm_address(tally->path, &address);
    tally->alarm = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (tally->alarm >= 0 && bind(tally->alarm, (struct sockaddr *)&address, size) == 0)
        return setenv(setting_name(SETTING_TALLY), tally->path, 1) == 0 ||
               error_set(error, ERROR_SERVICE, "out of memory");
    error_errno(error, ERROR_SERVICE, "cannot create a socket for --summary");
    unlink(tally->path);
    return false;
}

void summary_end(struct tally *tally)
{
    char host[HOST_NAME_MAX + 1] = "";
    char coverage[256];
    gethostname(host, sizeof host - 1);
    if (scope_rank())
        snprintf(coverage, sizeof coverage, "rank %s, on %s only", scope_rank(), host);
    else
        snprintf(coverage, sizeof coverage, "this command, on %s only", host);

    struct buffer lines = {0};
    bool whole = file_is_at(tally->file, tally->path) && recv(tally->alarm, &(char){0}, 1, 0) < 0;
    whole &= file_read_fd(tally->file, &lines);
    unlink(tally->path);
    if (lines.size)
        print_totals(buffer_span(&lines), coverage);
    if (!whole)
        complain(EXIT_DONE,
                 "the summary is incomplete (%s): %s was removed, or some process could not write "
                 "it; --report works from any node or container",
                 coverage, tally->path);
    else if (!lines.size)
        complain(EXIT_DONE,
                 "nothing was intercepted (%s): the program compiled nothing here, found all in a "
                 "cache of its own, or has its compiler built in",
                 coverage);
    buffer_free(&lines);
}
