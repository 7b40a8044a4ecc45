/* Tests the file in which a node's daemons publish their snapshots. Each struct ledger here stands
 * for a daemon, since its lock belongs to its descriptor and not to the process. */
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/snapshot/ledger.h"
#include "tests/testing.h"

static char directory[PATH_MAX];
static struct ledger first, second;

/* Publishes a snapshot of `size` bytes, or none for 0. Returns the bytes that the others hold. */
static uint64_t exchange(struct ledger *ledger, uint64_t size)
{
    struct account own = {0};
    struct accounts others = {0};
    struct error error;
    if (size)
        own.holdings[own.count++].size = size;
    assert_true(ledger_exchange(ledger, &own, &others, &error));
    uint64_t total = 0;
    ARRAY_FOREACH (const struct account, account, &others)
        total += account->holdings[0].size;
    ARRAY_FREE(&others);
    return total;
}

static int set_up(void **state)
{
    (void)state;
    path_format(directory, "/tmp/warmjit-ledger-XXXXXX");
    assert_non_null(mkdtemp(directory));
    ledger_init(&first, directory);
    ledger_init(&second, directory);
    assert_int_equal(exchange(&first, 1), 0);
    assert_int_equal(exchange(&second, 2), 1);
    return 0;
}

/* The last daemon to leave must have removed the file. */
static int tear_down(void **state)
{
    (void)state;
    exchange(&first, 0);
    exchange(&second, 0);
    return rmdir(directory);
}

static void each_daemon_sees_the_others_changes(void **state)
{
    (void)state;
    assert_int_equal(exchange(&first, 5), 2);
    assert_int_equal(exchange(&second, 2), 5);
    exchange(&first, 0);
    assert_int_equal(exchange(&second, 2), 0);
    assert_int_equal(exchange(&first, 5), 2);
    assert_int_equal(exchange(&second, 2), 5);
}

static void a_killed_daemons_account_is_void_and_is_used_again(void **state)
{
    (void)state;
    close(first.fd);
    assert_int_equal(exchange(&second, 2), 0);
    ledger_init(&first, directory);
    assert_int_equal(exchange(&first, 7), 2);
    assert_int_equal(first.index, 0);
}

static void the_daemons_meet_again_after_the_file_is_removed(void **state)
{
    (void)state;
    assert_int_equal(unlink(first.path), 0);
    exchange(&second, 2);
    assert_int_equal(exchange(&first, 1), 2);
    assert_int_equal(exchange(&second, 2), 1);
}

static void a_damaged_account_is_left_out(void **state)
{
    (void)state;
    assert_int_equal(pwrite(first.fd, "damage", 6, 20), 6);
    assert_int_equal(exchange(&second, 2), 0);
    exchange(&first, 3);
    assert_int_equal(exchange(&second, 2), 3);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(each_daemon_sees_the_others_changes),
        TEST(a_killed_daemons_account_is_void_and_is_used_again),
        TEST(the_daemons_meet_again_after_the_file_is_removed),
        TEST(a_damaged_account_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
