#include "server/daemon/request/accounting.h"

#include "server/cache/counters.h"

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

/* Whether a cached result has spared a program a compile that it would have waited for. */
static bool spares_caller(const struct request *request, const struct result *result)
{
    if (request->sharing.background)
        return false;
    /* In each of these cases the caller has run the compiler, or is about to. */
    if (request->sharing.verifies || request->uploaded_files.size || result->withheld)
        return false;
    if (request->links)
        return result->verdict == VERDICT_OK;
    return result->verdict != VERDICT_USAGE;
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
    bool was_cached = outcome == OUTCOME_HIT || outcome == OUTCOME_JOINED;
    if (was_cached && spares_caller(request, &cached->result))
        counter_add(COUNTER_SAVED_NS, (uint64_t)cached->compile_time);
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
