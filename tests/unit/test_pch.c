#include "common/clock.h"
#include "server/warm/pch_policy.h"
#include "tests/testing.h"

static bool earns_one(int compiles, int64_t parse_time, int64_t time)
{
    const struct pch_candidates candidates = {.count = 1};
    const struct pch_report report = {.fate = WARM_NONE, .time = time, .parse_time = parse_time};
    pch_open(UINT64_MAX);
    while (compiles--) {
        pch_notice(&candidates);
        pch_learn_compile(&candidates, 0, &report);
    }
    bool build = pch_plan(&candidates, 1).build;
    pch_close();
    return build;
}

static void the_share_of_parsing_decides_on_a_machine_of_any_speed(void **state)
{
    (void)state;
    for (int64_t time = MILLISECOND; time <= 10 * SECOND; time *= 10) {
        assert_true(earns_one(2, time / 4, time));
        assert_false(earns_one(2, time / 6, time));
    }
}

static void one_kernel_earns_none(void **state)
{
    (void)state;
    assert_false(earns_one(1, SECOND, SECOND));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_share_of_parsing_decides_on_a_machine_of_any_speed),
        cmocka_unit_test(one_kernel_earns_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
