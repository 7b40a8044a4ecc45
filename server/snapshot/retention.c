#include "server/snapshot/retention.h"

#include <sys/param.h>

#include "common/clock.h"

/* To turn cold takes both some time, which protects a burst of parallel compiles on different
 * headers, and some other compiles. A spare, and a guess that no compile has used, get fewer. */
#define COLD_AFTER SECOND
enum { SHORT_GRACE = 1, LONG_GRACE = 3 };
#define IDLE_AFTER (45 * SECOND)

/* The allowances in bytes, up to the default budget; beyond that they grow in proportion. The first
 * holds CUB and two or three lighter sets of headers, and the second holds CUB. */
enum { BUSY_ALLOWANCE = 448 << 20, IDLE_ALLOWANCE = 288 << 20 };
#define DEFAULT_BUDGET (UINT64_C(2) << 30)

enum { HEAVY_USES = 8, LET_GO_LIMIT = 256 };

static struct digest let_go[LET_GO_LIMIT]; /* a ring */
static size_t let_go_count;

static bool is_cold(struct use_time used, struct use_time now, unsigned grace, bool is_idle)
{
    return is_idle || (now.clock - used.clock >= COLD_AFTER && now.compile - used.compile >= grace);
}

static unsigned grace_of(const struct candidate *candidate)
{
    if (candidate->uses || candidate->is_needed)
        return LONG_GRACE;
    return SHORT_GRACE;
}

static bool may_go(const struct candidate *candidate, struct use_time now)
{
    return !candidate->is_needed && !candidate->was_missed && candidate->uses < HEAVY_USES &&
           candidate->used.compile != now.compile;
}

static double allowance_for(uint64_t budget, bool is_idle)
{
    double scale = (double)MAX(budget, DEFAULT_BUDGET) / (double)DEFAULT_BUDGET;
    if (is_idle)
        return scale * IDLE_ALLOWANCE;
    return scale * BUSY_ALLOWANCE;
}

struct retention_choice retention_choose(const struct candidate *candidates, size_t count,
                                         struct use_time now, uint64_t budget)
{
    bool is_idle = count && now.clock - candidates[count - 1].used.clock >= IDLE_AFTER;
    const struct candidate *oldest_spare = NULL;
    const struct candidate *least_used = NULL;
    uint64_t cold_size = 0;
    for (const struct candidate *next = candidates; next < candidates + count; next++) {
        if (next->spare_size && is_cold(next->spare_used, now, SHORT_GRACE, is_idle)) {
            cold_size += next->spare_size;
            if (!oldest_spare || next->spare_used.clock < oldest_spare->spare_used.clock)
                oldest_spare = next;
        }
        if (is_cold(next->used, now, grace_of(next), is_idle)) {
            cold_size += next->size;
            if (may_go(next, now) && (!least_used || next->uses < least_used->uses))
                least_used = next;
        }
    }
    if ((double)cold_size > allowance_for(budget, is_idle)) {
        if (oldest_spare)
            return (struct retention_choice){END_SPARE, (size_t)(oldest_spare - candidates)};
        if (least_used)
            return (struct retention_choice){END_SNAPSHOT, (size_t)(least_used - candidates)};
    }
    return (struct retention_choice){KEEP_ALL, 0};
}

void retention_note_let_go(const struct digest *id)
{
    let_go[let_go_count++ % LET_GO_LIMIT] = *id;
}

bool retention_was_let_go(const struct digest *id)
{
    for (size_t i = 0; i < MIN(let_go_count, LET_GO_LIMIT); i++)
        if (digest_equal(&let_go[i], id))
            return true;
    return false;
}
