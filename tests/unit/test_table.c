/* Tests the hash table, which keeps its items in the order of insertion. */
#include "server/base/table.h"
#include "tests/testing.h"

struct item {
    struct table_entry entry;
    unsigned number;
};

static struct span key_of(const unsigned *number)
{
    return (struct span){(const char *)number, sizeof *number};
}

static void keys_that_differ_only_in_length_stay_apart(void **state)
{
    (void)state;
    const struct span keys[] = {BYTES("a"), BYTES(""), BYTES("a\0"), BYTES("a\0b"), BYTES("a\0c")};
    struct table_entry entries[COUNT_OF(keys)];
    struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_null(table_find(&table, keys[i]));
        table_add(&table, &entries[i], keys[i]);
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_ptr_equal(table_find(&table, keys[i]), &entries[i]);
        table_remove(&table, &entries[i]);
    }
    assert_memory_equal(&table, &(struct table){0}, sizeof table);
}

static void removals_keep_the_order_of_insertion(void **state)
{
    (void)state;
    /* Every third item is removed, including the first and the last. */
    static struct item items[1000];
    struct table table = {0};
    for (unsigned i = 0; i < COUNT_OF(items); i++) {
        items[i].number = i * 7919 % 1009;
        table_add(&table, &items[i], key_of(&items[i].number));
    }
    for (size_t i = 0; i < COUNT_OF(items); i += 3)
        table_remove(&table, &items[i]);
    assert_int_equal(table_count(&table), 666);
    for (size_t i = 0; i < COUNT_OF(items); i++)
        assert_ptr_equal(table_find(&table, key_of(&items[i].number)), i % 3 ? &items[i] : NULL);

    table_add(&table, &items[999], key_of(&items[999].number));
    size_t expected = 0;
    TABLE_FOREACH (struct item, item, &table) {
        expected += expected % 3 == 2 && expected != 998 ? 2 : 1;
        assert_ptr_equal(item, &items[expected]);
        table_remove(&table, item);
    }
    assert_int_equal(expected, 999);
    assert_null(table_first(&table));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_that_differ_only_in_length_stay_apart),
        cmocka_unit_test(removals_keep_the_order_of_insertion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
