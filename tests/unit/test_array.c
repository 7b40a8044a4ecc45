#include "common/array.h"
#include "tests/testing.h"

static void items_keep_their_order_as_the_array_grows(void **state)
{
    (void)state;
    ARRAY(size_t) squares = {0};
    for (size_t i = 0; i < 1000; i++)
        ARRAY_PUSH(&squares, i * i);
    size_t seen = 0;
    ARRAY_FOREACH (size_t, square, &squares) {
        assert_int_equal(*square, seen * seen);
        seen++;
    }
    assert_int_equal(seen, 1000);
    ARRAY_FREE(&squares);
    assert_int_equal(squares.count, 0);
    assert_null(squares.items);
}

static void a_size_that_overflows_fails_and_keeps_the_items(void **state)
{
    (void)state;
    int item = 0;
    size_t capacity = SIZE_MAX / 4;
    bool failed = false;
    assert_ptr_equal(array_grow(&item, sizeof item, &capacity, &failed), &item);
    assert_true(failed);
    assert_int_equal(capacity, SIZE_MAX / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_keep_their_order_as_the_array_grows),
        cmocka_unit_test(a_size_that_overflows_fails_and_keeps_the_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
