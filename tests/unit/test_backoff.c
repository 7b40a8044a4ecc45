/* Tests how long the daemon refuses a key after the key's compile has crashed a worker. */
#include "common/clock.h"
#include "server/runners/backoff.h"
#include "tests/testing.h"

static const struct error crash = {ERROR_WORKER_LOST, "it died"};
static const struct digest key = {{1}};

static void expect_wait(int64_t now, int64_t wait)
{
    struct error error;
    assert_false(backoff_allows(&key, now + wait - 1, &error));
    assert_int_equal(error.kind, ERROR_HANDBACK);
    assert_true(backoff_allows(&key, now + wait, &error));
    assert_true(backoff_allows(&(struct digest){{2}}, now, &error));
}

static void each_failure_doubles_the_wait_up_to_an_hour(void **state)
{
    (void)state;
    int64_t now = 0;
    for (int64_t wait = 2 * SECOND; wait < 20000 * SECOND; wait *= 2, now += wait) {
        backoff_note(&key, &crash, now, 0);
        /* A second request that waited for the same compile must not double the wait again. */
        backoff_note(&key, &crash, now, 0);
        expect_wait(now, wait < 3600 * SECOND ? wait : 3600 * SECOND);
    }
    backoff_forget(&key);
    assert_true(backoff_allows(&key, 0, &(struct error){0}));
}

static void a_slow_failure_waits_as_long_as_it_took(void **state)
{
    (void)state;
    backoff_note(&key, &crash, 0, 90 * SECOND);
    expect_wait(0, 90 * SECOND);
    backoff_forget_all();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failure_doubles_the_wait_up_to_an_hour),
        cmocka_unit_test(a_slow_failure_waits_as_long_as_it_took),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
