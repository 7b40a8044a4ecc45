#include "server/jobs/job_queue.h"
#include "tests/testing.h"

static struct flights flights;

static struct rider *board(struct rider *rider, uint64_t client, const char *key, const char *place)
{
    *rider = (struct rider){.key = span_of(key), .place = span_of(place), .client = client};
    flights_board(&flights, rider);
    return rider;
}

static bool anyone(struct rider *rider)
{
    return rider != NULL;
}

static void count(struct rider *rider, void *total)
{
    assert_null(rider->flight);
    ++*(size_t *)total;
}

static size_t land(struct flight *flight)
{
    size_t total = 0;
    flights_land(&flights, flight, count, &total);
    return total;
}

static int nothing_is_left(void **state)
{
    (void)state;
    return flights.waiting || table_count(&flights.groups) || table_count(&flights.lines);
}

static void equal_keys_share_a_flight_before_and_after_launch(void **state)
{
    (void)state;
    struct rider riders[3];
    board(&riders[0], 1, "k", "/a");
    board(&riders[1], 2, "k", "/b");
    struct flight *flight = flights_launch(&flights, flights_peek(&flights, anyone));
    board(&riders[2], 3, "k", "/c");
    assert_null(flights_peek(&flights, anyone));
    assert_int_equal(land(flight), 3);
}

static void a_flight_outlives_its_leader(void **state)
{
    (void)state;
    struct rider leader, follower;
    struct flight *flight = flights_launch(&flights, board(&leader, 1, "k", "/"));
    flights_leave(&flights, &leader);
    assert_ptr_equal(board(&follower, 2, "k", "/")->flight, flight);
    assert_int_equal(land(flight), 1);
}

static void work_that_no_one_waits_for_is_not_started(void **state)
{
    (void)state;
    struct rider rider;
    flights_leave(&flights, board(&rider, 1, "k", "/"));
    flights_leave(&flights, &rider);
    assert_null(flights_peek(&flights, anyone));
}

static void clients_take_turns(void **state)
{
    (void)state;
    static const char *const keys[] = {"a", "b", "c", "d", "x", "y"};
    struct rider riders[COUNT_OF(keys)];
    char order[COUNT_OF(keys) + 1] = "";
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        board(&riders[i], i < 4 ? 1 : 2, keys[i], "/");
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct rider *next = flights_peek(&flights, anyone);
        order[i] = next->key.data[0];
        land(flights_launch(&flights, next));
    }
    assert_string_equal(order, "axbycd");
}

static bool not_a(struct rider *rider)
{
    return !span_is(rider->key, "a");
}

static void a_rider_that_is_not_ready_blocks_no_one(void **state)
{
    (void)state;
    struct rider a, b;
    board(&a, 1, "a", "/");
    board(&b, 1, "b", "/");
    assert_ptr_equal(flights_peek(&flights, not_a), &b);
    flights_leave(&flights, &a);
    flights_leave(&flights, &b);
}

static void picky_riders_fly_by_place_and_in_parallel(void **state)
{
    (void)state;
    static const char *const places[] = {"/a", "/b", "/b"};
    struct rider riders[COUNT_OF(places)], late;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        riders[i] = (struct rider){span_of("k"), span_of(places[i]), i, .picky = true};
        flights_board(&flights, &riders[i]);
    }
    struct flight *b = flights_launch(&flights, &riders[1]);
    struct flight *a = flights_launch(&flights, flights_peek(&flights, anyone));
    assert_ptr_equal(board(&late, 9, "k", "/b")->flight, b);
    assert_int_equal(land(a), 1);
    assert_int_equal(land(b), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(equal_keys_share_a_flight_before_and_after_launch,
                                  nothing_is_left),
        cmocka_unit_test_teardown(a_flight_outlives_its_leader, nothing_is_left),
        cmocka_unit_test_teardown(work_that_no_one_waits_for_is_not_started, nothing_is_left),
        cmocka_unit_test_teardown(clients_take_turns, nothing_is_left),
        cmocka_unit_test_teardown(a_rider_that_is_not_ready_blocks_no_one, nothing_is_left),
        cmocka_unit_test_teardown(picky_riders_fly_by_place_and_in_parallel, nothing_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
