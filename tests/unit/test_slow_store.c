/* What a slow shared store costs: the waits of upload_waits.c, and the suspension of a slow home
 * store in remote_queue.c. The store is a stand-in, and takes as long as the test says. */
#include "server/share/remote_queue.h"
#include "server/share/upload_waits.h"
#include "tests/testing.h"
#include "tests/unit/fake_clock.h"

#define TIMEOUT (2 * SECOND)

static const struct digest key = {{1}};
static unsigned wakes;

static void advance(int64_t time)
{
    fake_now += time;
    uv_run(uv_default_loop(), UV_RUN_NOWAIT);
}

static void count_wake(struct waiter *waiter)
{
    (void)waiter;
    wakes++;
}

static void never_fires(uv_timer_t *timer)
{
    (void)timer;
    fail();
}

static void replies_stop_waiting_until_an_upload_is_in_time_again(void **state)
{
    (void)state;
    struct upload_waits waits = {0};
    struct waiter waiter = {.wake = count_wake};
    uv_timer_t keeps_loop_alive;
    uv_timer_init(uv_default_loop(), &keeps_loop_alive);
    uv_timer_start(&keeps_loop_alive, never_fires, UINT32_MAX, 0);
    upload_waits_init(&waits, TIMEOUT);
    upload_waits_begin(&waits, &key);
    assert_false(upload_waits_park(&waits, &(struct digest){{2}}, &waiter));
    assert_true(upload_waits_park(&waits, &key, &waiter));
    advance(TIMEOUT - MILLISECOND);
    assert_int_equal(wakes, 0);
    advance(MILLISECOND);
    assert_int_equal(wakes, 1);
    upload_waits_end(&waits, &key, false);

    upload_waits_begin(&waits, &key);
    assert_false(upload_waits_park(&waits, &key, &waiter));
    upload_waits_end(&waits, &key, true);

    upload_waits_begin(&waits, &key);
    assert_true(upload_waits_park(&waits, &key, &waiter));
    upload_waits_end(&waits, &key, true);
    assert_int_equal(wakes, 2);
    uv_close((uv_handle_t *)&keeps_loop_alive, NULL);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static struct remote_queue queue;
static enum remote_call_end last_end;

static void note_end(const struct remote_call *call, enum remote_call_end end)
{
    (void)call;
    last_end = end;
}

static void expect_no_warning(void *owner, const struct remote_reply *reply)
{
    (void)owner;
    assert_null(reply->trouble);
}

/* Runs an empty exchange that takes `time`, and returns whether the store was asked at all. */
static bool is_asked(int64_t time)
{
    uv_update_time(uv_default_loop());
    struct remote_call *call = remote_call_new(&queue);
    call->exchange.upkeep = NULL;
    call->done = expect_no_warning;
    remote_call_submit(call);
    if (queue.current)
        fake_now += time;
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    return last_end == REMOTE_CALL_ANSWERED;
}

static void expect_suspension(int64_t length)
{
    fake_now += length - 1;
    assert_false(is_asked(0));
    fake_now += 1;
}

/* Makes exchanges of a whole timeout each, until the store is suspended. Returns how many ran. */
static unsigned count_slow_exchanges(void)
{
    unsigned count = 0;
    while (count < 100 && is_asked(TIMEOUT))
        count++;
    return count;
}

static void a_home_that_stays_slow_is_left_alone_for_longer_and_longer(void **state)
{
    (void)state;
    remote_queue_open(&queue, ROLE_HOME, &file_store, span_of("/unused"), TIMEOUT, note_end);
    assert_int_equal(count_slow_exchanges(), 3);
    expect_suspension(5 * TIMEOUT);
    assert_int_equal(count_slow_exchanges(), 2);
    expect_suspension(10 * TIMEOUT);

    for (unsigned i = 0; i < 8; i++) /* the home has recovered */
        assert_true(is_asked(0));
    assert_int_equal(count_slow_exchanges(), 3);
    expect_suspension(5 * TIMEOUT);
    assert_true(is_asked(0));
    remote_queue_close(&queue);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replies_stop_waiting_until_an_upload_is_in_time_again),
        cmocka_unit_test(a_home_that_stays_slow_is_left_alone_for_longer_and_longer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
