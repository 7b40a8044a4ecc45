#include "client/cli/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/arguments.h"
#include "client/lib/tally.h"
#include "common/clock.h"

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

void summary_print(struct span tally)
{
    if (!tally.size) {
        complain(EXIT_DONE,
                 "nothing was intercepted: the program compiled nothing, found all in a cache of "
                 "its own, or has its compiler built in");
        return;
    }
    struct totals totals = {0};
    while (tally.size)
        add_line(&totals, span_cut(&tally, '\n'));
    const uint64_t *counts = totals.counts;
    complain(EXIT_DONE,
             "%" PRIu64 " hits, %" PRIu64 " joins, %" PRIu64 " compiles, %" PRIu64
             " bypasses; %.2f compile seconds saved",
             counts[TALLY_HIT], counts[TALLY_JOIN], counts[TALLY_COMPILE], counts[TALLY_BYPASS],
             (double)totals.saved / (double)SECOND);
    for (size_t i = 0; i < REASON_LIMIT && totals.reasons[i].count; i++)
        complain(EXIT_DONE, "  %" PRIu64 " bypassed: %.*s", totals.reasons[i].count,
                 SPAN_ARG(totals.reasons[i].text));
    if (counts[TALLY_DIFFERENCE])
        complain(EXIT_DONE, "  %" PRIu64 " failed verification", counts[TALLY_DIFFERENCE]);
}
