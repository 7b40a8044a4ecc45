#include <stdio.h>
#include <stdlib.h>

#include "common/environment.h"
#include "tests/testing.h"

static void expect_what_getenv_gives(void)
{
    struct environment index;
    environment_index(&index);
    static const char *const names[] = {"AB", "ABC", "ABCD", "ABX", "V7", "ZZ"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_ptr_equal(environment_get(names[i]), getenv(names[i]));
    size_t place = 0;
    assert_string_equal(environment_next(span_of("AB"), &place), "ABC=1");
    assert_string_equal(environment_next(span_of("AB"), &place), "AB=2");
    assert_null(environment_next(span_of("AB"), &place));
    environment_forget();
}

static void it_works_up_to_its_limit_and_past_it(void **state)
{
    (void)state;
    clearenv();
    setenv("ABC", "1", 1);
    setenv("AB", "2", 1);
    for (int i = 0; i < ENVIRONMENT_LIMIT + 2; i++) {
        char name[16];
        snprintf(name, sizeof name, "V%d", i);
        setenv(name, "", 1);
        expect_what_getenv_gives();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_works_up_to_its_limit_and_past_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
