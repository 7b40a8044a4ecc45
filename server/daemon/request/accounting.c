#include "server/daemon/request/accounting.h"

#include "server/cache/counters.h"
#include "server/daemon/request/saved_time.h"

/* Triton sends two requests for a miss: a lookup, and then the compiled files. Only the lookup is
 * counted. An upload does count if no lookup came before it, as when a recording is replayed. */
static bool follows_lookup(const struct request *request, bool is_leader)
{
    return request->uploaded_files.size && !request->sharing.background && !is_leader;
}

static void count_request(enum counter counter)
{
    counter_increment(COUNTER_REQUESTS);
    counter_increment(counter);
}

void account_for_result(const struct request *request, bool is_leader, enum outcome outcome,
                        const struct cached_result *cached)
{
    static const enum counter counters[OUTCOME_COUNT] = {
        [OUTCOME_HIT] = COUNTER_HITS,
        [OUTCOME_MISS] = COUNTER_MISSES,
        [OUTCOME_JOINED] = COUNTER_JOINED,
        [OUTCOME_BYPASS] = COUNTER_BYPASSES,
    };
    if (!follows_lookup(request, is_leader))
        count_request(counters[outcome]);
    if (is_framework_hit(request, outcome, &cached->result))
        counter_increment(COUNTER_FRAMEWORK_HITS);
}

void account_for_saved_time(int64_t saved_time)
{
    if (saved_time > 0)
        counter_add(COUNTER_SAVED_NS, (uint64_t)saved_time);
}

void account_for_error(const struct request *request, bool is_leader)
{
    if (!follows_lookup(request, is_leader))
        count_request(COUNTER_ERRORS);
}

void account_for_bad_frame(void)
{
    count_request(COUNTER_ERRORS);
}
