/* Tests the parsing and printing of sizes and durations. */
#include "common/clock.h"
#include "common/units.h"
#include "tests/testing.h"

static void sizes_are_read_as_people_write_them(void **state)
{
    (void)state;
    static const char *const ten_gibibytes[] = {"10G",    "10GB",   "10 GiB",      "10g",
                                                " 10G\r", "10240M", "10737418240", "10.0 gb"};
    uint64_t size;
    for (size_t i = 0; i < COUNT_OF(ten_gibibytes); i++) {
        assert_true(units_parse_size(ten_gibibytes[i], &size));
        assert_int_equal(size, UINT64_C(10) << 30);
    }
    assert_true(units_parse_size("1.5K", &size));
    assert_int_equal(size, 1536);
}

static void what_is_no_size_is_refused(void **state)
{
    (void)state;
    static const char *const bad[] = {"",    "G",   "-1G",  "1,5G",  "10 G B",
                                      "1e9", "nan", "0x10", "1.2.3", "99999999T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(units_parse_size(bad[i], &(uint64_t){0}));
}

static void durations_default_to_seconds(void **state)
{
    (void)state;
    int64_t time;
    assert_true(units_parse_duration("90", &time) && time == 90 * SECOND);
    assert_true(units_parse_duration("250ms", &time) && time == 250 * MILLISECOND);
    assert_true(units_parse_duration("1.5 m", &time) && time == 90 * SECOND);
    assert_false(units_parse_duration("3 weeks", &time));
    assert_string_equal(units_duration(90 * SECOND).text, "1.5 min");
    assert_string_equal(units_size(1536).text, "1.5 KiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_people_write_them),
        cmocka_unit_test(what_is_no_size_is_refused),
        cmocka_unit_test(durations_default_to_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
