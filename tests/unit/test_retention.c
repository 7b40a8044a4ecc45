/* Tests which snapshots and spares are let go early. */
#include "common/clock.h"
#include "server/snapshot/retention.h"
#include "tests/testing.h"

#define MIB(count) ((uint64_t)(count) << 20)
#define BUDGET MIB(2048)

static const struct use_time long_ago = {0, 1};
static const struct use_time now = {10 * SECOND, 100};
static const struct use_time a_minute_later = {70 * SECOND, 100};

static struct candidate snapshot(unsigned mebibytes, uint64_t uses, struct use_time used)
{
    return (struct candidate){MIB(mebibytes), .uses = uses, .used = used, .spare_used = used};
}

#define CHOOSE(candidates, time) retention_choose(candidates, COUNT_OF(candidates), time, BUDGET)

static void assert_chosen(struct retention_choice choice, unsigned action, size_t index)
{
    assert_int_equal(choice.action, action);
    assert_int_equal(choice.index, index);
}

static void spares_go_first_and_then_the_least_used(void **state)
{
    (void)state;
    struct candidate all[] = {snapshot(200, 3, long_ago), snapshot(200, 0, long_ago),
                              snapshot(200, 0, long_ago), snapshot(50, 0, now)};
    all[2].spare_size = all[3].spare_size = MIB(60);
    assert_chosen(CHOOSE(all, now), END_SPARE, 2);
    all[2].spare_size = 0;
    assert_chosen(CHOOSE(all, now), END_SNAPSHOT, 1);
    all[1].is_needed = true;
    assert_chosen(CHOOSE(all, now), END_SNAPSHOT, 2);
}

static void turning_cold_takes_both_time_and_compiles(void **state)
{
    (void)state;
    struct candidate all[] = {snapshot(900, 1, (struct use_time){now.clock - 1, 1}),
                              snapshot(50, 0, now)};
    assert_int_equal(CHOOSE(all, now).action, KEEP_ALL);
    all[0].used = (struct use_time){0, now.compile - 1};
    assert_int_equal(CHOOSE(all, now).action, KEEP_ALL);
    all[0].uses = 0;
    assert_chosen(CHOOSE(all, now), END_SNAPSHOT, 0);
    all[0] = snapshot(900, 1, long_ago);
    assert_chosen(CHOOSE(all, now), END_SNAPSHOT, 0);
}

static void an_idle_daemon_keeps_less_and_a_large_budget_more(void **state)
{
    (void)state;
    struct candidate all[] = {snapshot(200, 5, long_ago), snapshot(200, 2, long_ago),
                              snapshot(50, 0, now)};
    assert_int_equal(CHOOSE(all, now).action, KEEP_ALL);
    assert_chosen(CHOOSE(all, a_minute_later), END_SNAPSHOT, 1);
    assert_int_equal(retention_choose(all, 3, a_minute_later, 2 * BUDGET).action, KEEP_ALL);
    all[1].size = 0;
    assert_int_equal(CHOOSE(all, a_minute_later).action, KEEP_ALL);
}

static void what_a_user_may_come_back_to_stays(void **state)
{
    (void)state;
    struct candidate all[] = {snapshot(600, 8, long_ago), snapshot(600, 0, long_ago),
                              snapshot(600, 0, now)};
    assert_chosen(CHOOSE(all, a_minute_later), END_SNAPSHOT, 1);
    all[1].was_missed = true;
    assert_int_equal(CHOOSE(all, a_minute_later).action, KEEP_ALL);
}

static void only_the_latest_that_were_let_go_are_remembered(void **state)
{
    (void)state;
    const struct digest first = {{1}}, other = {{2}};
    assert_false(retention_was_let_go(&first));
    retention_note_let_go(&first);
    assert_true(retention_was_let_go(&first));
    for (int i = 0; i < 1000; i++)
        retention_note_let_go(&other);
    assert_false(retention_was_let_go(&first));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spares_go_first_and_then_the_least_used),
        cmocka_unit_test(turning_cold_takes_both_time_and_compiles),
        cmocka_unit_test(an_idle_daemon_keeps_less_and_a_large_budget_more),
        cmocka_unit_test(what_a_user_may_come_back_to_stays),
        cmocka_unit_test(only_the_latest_that_were_let_go_are_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
