#include "server/jobs/job_queue.h"
#include "tests/testing.h"

static struct job_queue queue;

/* A waiter, and the flight that is started if the waiter comes to lead one. */
struct miss {
    struct queue_waiter waiter;
    struct keyed_request keyed;
    struct flight flight;
};

static struct queue_waiter *make(struct miss *miss, uint64_t client, const char *key,
                                 const char *cwd)
{
    *miss = (struct miss){.waiter = {&miss->keyed, .client = client}};
    miss->keyed.key.bytes[0] = (unsigned char)key[0];
    miss->keyed.request.cwd = span_of(cwd);
    return &miss->waiter;
}

static struct queue_waiter *add(struct miss *miss, uint64_t client, const char *key,
                                const char *cwd)
{
    job_queue_add(&queue, make(miss, client, key, cwd));
    return &miss->waiter;
}

static struct flight *start(struct queue_waiter *leader)
{
    struct flight *flight = &((struct miss *)leader)->flight;
    job_queue_start(&queue, flight, leader->keyed, leader);
    return flight;
}

/* Ends the flight, and returns how many waiters it had. */
static size_t end(struct flight *flight)
{
    size_t count = 0;
    job_queue_close_flight(&queue, flight);
    for (struct queue_waiter *waiter; (waiter = flight_next_waiter(flight, NULL)); count++) {
        assert_memory_equal(&waiter->keyed->key, &flight->keyed->key, sizeof(struct digest));
        job_queue_remove(&queue, waiter);
        assert_null(waiter->flight);
    }
    return count;
}

static bool anyone(struct queue_waiter *waiter)
{
    return waiter != NULL;
}

static int nothing_is_left(void **state)
{
    (void)state;
    return queue.queued || table_count(&queue.groups) || table_count(&queue.lines);
}

static void equal_keys_share_a_job_before_and_after_its_start(void **state)
{
    (void)state;
    struct miss misses[3];
    add(&misses[0], 1, "k", "/a");
    add(&misses[1], 2, "k", "/b");
    struct flight *job = start(job_queue_peek(&queue, anyone));
    add(&misses[2], 3, "k", "/c");
    assert_null(job_queue_peek(&queue, anyone));
    assert_int_equal(end(job), 3);
}

static void a_job_outlives_its_leader(void **state)
{
    (void)state;
    struct miss leader, follower;
    struct flight *job = start(add(&leader, 1, "k", "/"));
    job_queue_remove(&queue, &leader.waiter);
    assert_ptr_equal(add(&follower, 2, "k", "/")->flight, job);
    assert_int_equal(end(job), 1);
}

static void work_that_no_one_waits_for_is_not_started(void **state)
{
    (void)state;
    struct miss miss;
    job_queue_remove(&queue, add(&miss, 1, "k", "/"));
    job_queue_remove(&queue, &miss.waiter);
    assert_null(job_queue_peek(&queue, anyone));
}

static void clients_take_turns(void **state)
{
    (void)state;
    static const char *const keys[] = {"a", "b", "c", "d", "x", "y"};
    struct miss misses[COUNT_OF(keys)];
    char order[COUNT_OF(keys) + 1] = "";
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add(&misses[i], i < 4 ? 1 : 2, keys[i], "/");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct queue_waiter *next = job_queue_peek(&queue, anyone);
        order[i] = (char)next->keyed->key.bytes[0];
        end(start(next));
    }
    assert_string_equal(order, "axbycd");
}

static bool not_a(struct queue_waiter *waiter)
{
    return waiter->keyed->key.bytes[0] != 'a';
}

static void a_waiter_that_is_not_ready_blocks_no_one(void **state)
{
    (void)state;
    struct miss a, b;
    add(&a, 1, "a", "/");
    add(&b, 1, "b", "/");
    assert_ptr_equal(job_queue_peek(&queue, not_a), &b.waiter);
    job_queue_remove(&queue, &a.waiter);
    job_queue_remove(&queue, &b.waiter);
}

static void those_that_need_their_own_directory_run_in_parallel(void **state)
{
    (void)state;
    static const char *const places[] = {"/a", "/b", "/b"};
    struct miss misses[COUNT_OF(places)], late;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        make(&misses[i], i, "k", places[i])->needs_own_directory = true;
        job_queue_add(&queue, &misses[i].waiter);
    }
    struct flight *b = start(&misses[1].waiter);
    struct flight *a = start(job_queue_peek(&queue, anyone));
    assert_ptr_equal(add(&late, 9, "k", "/b")->flight, b);
    assert_int_equal(end(a), 1);
    assert_int_equal(end(b), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(equal_keys_share_a_job_before_and_after_its_start,
                                  nothing_is_left),
        cmocka_unit_test_teardown(a_job_outlives_its_leader, nothing_is_left),
        cmocka_unit_test_teardown(work_that_no_one_waits_for_is_not_started, nothing_is_left),
        cmocka_unit_test_teardown(clients_take_turns, nothing_is_left),
        cmocka_unit_test_teardown(a_waiter_that_is_not_ready_blocks_no_one, nothing_is_left),
        cmocka_unit_test_teardown(those_that_need_their_own_directory_run_in_parallel,
                                  nothing_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
