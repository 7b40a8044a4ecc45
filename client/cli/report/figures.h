/* Adds up the requests of request logs (see client/lib/request_log.h), in the same way for
 * `warmjit report` and `warmjit run --summary`. */
#ifndef CLIENT_CLI_REPORT_FIGURES_H
#define CLIENT_CLI_REPORT_FIGURES_H

#include "protocol/result.h"

/* The totals for a set of requests. Times are in nanoseconds. */
struct figures {
    uint64_t counts[OUTCOME_COUNT];
    uint64_t requests;
    uint64_t failed;         /* requests whose result was a compiler's error, cached or not */
    uint64_t framework_hits; /* hits that the framework's own cache would have answered too */
    int64_t waited;
    int64_t longest_wait;
    int64_t saved; /* the waiting that hits and joins saved */
    /* The compiles that gained from a snapshot, what they took, and what the snapshots spared. */
    uint64_t resumed;
    int64_t resumed_took;
    int64_t spared;
    /* The predictions that the daemons reported as compiled, and the requests that first used one.
     */
    uint64_t ahead_compiles;
    uint64_t ahead_used;
};

/* Adds the request in the body of a log's frame to `figures`. */
void figures_add(struct figures *figures, enum outcome outcome, wire_value request);
/* Adds `time` to `sum`, stopping at the largest value instead of overflowing. */
void add_time(int64_t *sum, int64_t time);
/* Calls `print` with a line about each of these that is not zero: the failed requests, the
 * framework's hits, the resumed compiles and the compiles ahead. */
void figures_print_notes(const struct figures *figures, void (*print)(const char *line));

#endif
