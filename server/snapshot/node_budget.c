#include "server/snapshot/node_budget.h"

#include <sys/param.h>

#include "common/clock.h"
#include "server/base/log.h"
#include "server/base/task.h"

static const struct node_budget_callbacks *callbacks;

/* The one exchange. While it is running, only the pool's thread uses these fields. */
static struct {
    struct task task;
    struct ledger ledger;
    struct account own;
    struct accounts others;
    bool has_failed;
    struct error error;
} exchange;

static bool is_exchanging;
static bool must_repeat;
static bool has_logged_failure;

static struct accounts others; /* as of the last exchange */
static uint64_t largest_budget;
/* clock_wall() minus clock_now(). Containers may have monotonic clocks of their own, so the ledger
 * holds wall times. */
static int64_t wall_offset;

/* Ignores the jitter between two readings, which would make every account look changed. */
static void follow_wall_clock(void)
{
    int64_t offset = clock_wall() - clock_now();
    if (llabs(offset - wall_offset) > MILLISECOND)
        wall_offset = offset;
}

static void run_exchange(struct task *task)
{
    (void)task;
    exchange.has_failed =
        !ledger_exchange(&exchange.ledger, &exchange.own, &exchange.others, &exchange.error);
}

static void take_exchange(struct task *task)
{
    (void)task;
    if (exchange.has_failed && !has_logged_failure) {
        log_line("%s; other daemons' snapshots are not counted", exchange.error.text);
        has_logged_failure = true;
    }
    ARRAY_FREE(&others);
    others = exchange.others;
    exchange.others = (struct accounts){0};
    largest_budget = exchange.own.budget;
    ARRAY_FOREACH (const struct account, account, &others)
        largest_budget = MAX(largest_budget, account->budget);
    callbacks->updated();
    is_exchanging = false;
    if (must_repeat)
        node_budget_refresh();
}

void node_budget_open(const char *cache_directory, const struct node_budget_callbacks *chosen)
{
    callbacks = chosen;
    ledger_init(&exchange.ledger, cache_directory);
}

void node_budget_refresh(void)
{
    must_repeat = is_exchanging;
    if (is_exchanging)
        return;
    bool had_holdings = exchange.own.count > 0;
    exchange.own = (struct account){0};
    callbacks->describe(&exchange.own);
    if (!had_holdings && !exchange.own.count)
        return;
    follow_wall_clock();
    for (size_t i = 0; i < exchange.own.count; i++)
        exchange.own.holdings[i].used += wall_offset;
    is_exchanging = true;
    task_on_pool(&exchange.task, run_exchange, take_exchange);
}

bool node_budget_allows(uint64_t size, int64_t used)
{
    if (!others.count)
        return true;
    /* A time in the future dates from before the clock was set back, and so is not recent. */
    int64_t latest = clock_wall() + SECOND;
    ARRAY_FOREACH (const struct account, account, &others) {
        for (size_t i = 0; i < account->count; i++) {
            const struct holding *holding = &account->holdings[i];
            if (holding->used >= used + wall_offset && holding->used <= latest)
                size += holding->size;
        }
    }
    return size <= largest_budget;
}
