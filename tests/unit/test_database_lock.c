/* Tests the lock that a daemon takes to open the cache's database, in a temporary directory. */
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/cache/database_lock.h"
#include "tests/testing.h"

/* A daemon asks whether the database can be shared while it holds the opening lock, which any other
 * daemon may also hold at that moment. */
static void a_held_lock_shows_that_the_database_can_be_shared(void **state)
{
    (void)state;
    char directory[] = "/tmp/warmjit-lock-XXXXXX";
    assert_non_null(mkdtemp(directory));
    int lock = db_lock_opening(directory, 0);
    assert_true(lock >= 0);
    assert_int_equal(db_lock_network(directory), DB_SHARED);
    assert_int_equal(db_lock_opening(directory, 0), -1);
    close(lock);
    lock = db_lock_opening(directory, 0);
    assert_true(lock >= 0);
    close(lock);
    directory_remove(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_held_lock_shows_that_the_database_can_be_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
