/* The state machine of server/share/lease.c. The node's leases and the remote cache are stand-ins
 * that record each call, and reply when and how the test says. */
#include <stdlib.h>
#include <uv.h>

#include "server/cache/counters.h"
#include "server/cache/index.h"
#include "server/share/lease.h"
#include "server/share/node_lease.h"
#include "tests/testing.h"
#include "tests/unit/fake_clock.h"

#define LEASE_TIME (8 * SECOND)
#define WAIT_LIMIT (60 * SECOND)
#define CLAIM (EXCHANGE_LEASE | EXCHANGE_FETCH)
#define POLL (EXCHANGE_PEEK | EXCHANGE_FETCH)

enum place { NODE, REMOTE };
enum { NO_EVENT = -1 };

struct call {
    enum place place;
    unsigned steps;
    uint64_t lease_id;
    remote_callback *done;
    void *owner;
};

static const struct entry_id entry = {{{1}}, {{2}}};
static const struct sharing no_remote;
static const struct sharing writable = {.remote = {"stand-in", 8}};
static const struct sharing read_only = {.remote = {"stand-in", 8}, .remote_read_only = true};

static const struct remote_reply granted = {.leased = true};
static const struct remote_reply taken = {.leased_elsewhere = true};
static const struct remote_reply vacant;
static const struct error outage = {ERROR_UNREACHABLE, "no answer"};

/* Everything that the stand-ins record. Each test starts with a zeroed copy. */
static struct world {
    struct call calls[64];
    size_t call_count;
    size_t calls_checked;
    int event; /* the event that the test has yet to check, or NO_EVENT */
    unsigned node_waits;
    unsigned remote_waits;
    bool entry_is_in_memory;
    const struct sharing *sharing;
    struct lease *lease;
} world;

/* ---- Stand-ins for what lease.c calls. ---- */

static void record(const struct digest *key, struct call call)
{
    assert_true(digest_equal(key, &entry.key));
    assert_true(world.call_count < COUNT_OF(world.calls));
    world.calls[world.call_count++] = call;
}

void node_lease_ask(unsigned steps, const struct digest *key, uint64_t lease_id,
                    remote_callback *done, void *owner)
{
    record(key, (struct call){NODE, steps, lease_id, done, owner});
}

void remote_ask(struct remote *remote, const struct sharing *sharing, unsigned steps,
                const struct digest *key, uint64_t lease_id, remote_callback *done, void *owner)
{
    assert_non_null(remote);
    assert_non_null(sharing);
    record(key, (struct call){REMOTE, steps, lease_id, done, owner});
}

void remote_send(struct remote *remote, const struct sharing *sharing, unsigned steps,
                 const struct entry_id *id, uint64_t lease_id)
{
    assert_memory_equal(id, &entry, sizeof entry);
    remote_ask(remote, sharing, steps, &id->key, lease_id, NULL, NULL);
}

struct remote *remote_for(const struct sharing *sharing)
{
    if (!sharing->remote.size)
        return NULL;
    return (struct remote *)&world; /* opaque to lease.c */
}

unsigned remote_fetch_steps(const struct sharing *sharing)
{
    (void)sharing;
    return EXCHANGE_FETCH;
}

const struct remote_settings *remote_settings(void)
{
    static const struct remote_settings settings = {.lease_time = LEASE_TIME,
                                                    .lease_wait_limit = WAIT_LIMIT};
    return &settings;
}

void index_manifests(const struct digest *key, struct buffer *ids)
{
    assert_true(digest_equal(key, &entry.key));
    if (world.entry_is_in_memory)
        buffer_append(ids, &entry.manifest, sizeof entry.manifest);
}

void counter_increment(enum counter counter)
{
    if (counter == COUNTER_NODE_WAITS)
        world.node_waits++;
    else if (counter == COUNTER_REMOTE_WAITS)
        world.remote_waits++;
    else
        fail_msg("unexpected counter %d", counter);
}

/* ---- Driving a lease. ---- */

static void on_event(void *owner, enum lease_event event)
{
    assert_ptr_equal(owner, &world);
    assert_int_equal(world.event, NO_EVENT);
    world.event = (int)event;
}

static void expect_event(int event)
{
    assert_int_equal(world.event, event);
    world.event = NO_EVENT;
}

/* Checks the oldest call that has not been checked yet, and returns that call. */
static struct call expect_call(enum place place, unsigned steps)
{
    assert_true(world.calls_checked < world.call_count);
    struct call call = world.calls[world.calls_checked++];
    assert_int_equal(call.place, place);
    assert_int_equal(call.steps, steps);
    return call;
}

static void expect_silence(void)
{
    assert_int_equal(world.calls_checked, world.call_count);
    expect_event(NO_EVENT);
}

/* Checks the next call, and gives `reply` to its callback. Returns the call's lease id. */
static uint64_t answer(enum place place, unsigned steps, struct remote_reply reply)
{
    struct call call = expect_call(place, steps);
    call.done(call.owner, &reply);
    return call.lease_id;
}

static void advance(int64_t time)
{
    fake_now += time;
    uv_run(uv_default_loop(), UV_RUN_NOWAIT);
}

static void seek(const struct sharing *sharing)
{
    world.sharing = sharing;
    world.lease = lease_seek(sharing, &entry.key, on_event, &world);
    expect_event(NO_EVENT);
}

static void end(const struct entry_id *compiled)
{
    lease_end(world.lease, world.sharing, compiled);
}

/* Takes a lease at both levels, and returns the lease's id. */
static uint64_t hold_both_levels(void)
{
    seek(&writable);
    uint64_t id = answer(NODE, CLAIM, granted);
    expect_event(NO_EVENT);
    assert_int_not_equal(id, 0);
    assert_int_equal(answer(REMOTE, CLAIM, granted), id);
    expect_event(LEASE_COMPILE);
    return id;
}

static void wait_on_the_node(void)
{
    seek(&writable);
    answer(NODE, CLAIM, taken);
    expect_event(LEASE_WAIT);
}

static int set_up(void **state)
{
    (void)state;
    world = (struct world){.event = NO_EVENT};
    uv_update_time(uv_default_loop());
    return 0;
}

static void close_leftover(uv_handle_t *handle, void *leftovers)
{
    ++*(unsigned *)leftovers;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

/* Every test ends its lease. No call and no event may follow, and no timer may stay open. A timer
 * that a failed test has left is closed first, so that the next test is not disturbed. */
static int tear_down(void **state)
{
    (void)state;
    unsigned leftovers = 0;
    advance(0);
    advance(0);
    uv_walk(uv_default_loop(), close_leftover, &leftovers);
    advance(0);
    assert_int_equal(uv_loop_close(uv_default_loop()), 0);
    assert_int_equal(leftovers, 0);
    expect_silence();
    return 0;
}

/* ---- The holder. ---- */

static void the_first_seeker_compiles_without_a_remote_cache(void **state)
{
    (void)state;
    seek(&no_remote);
    uint64_t id = answer(NODE, CLAIM, granted);
    expect_event(LEASE_COMPILE);
    end(&entry);
    assert_int_equal(expect_call(NODE, EXCHANGE_RELEASE).lease_id, id);
}

static void a_holder_publishes_its_entry_and_releases_in_one_exchange(void **state)
{
    (void)state;
    uint64_t id = hold_both_levels();
    assert_null(lease_take_warning(world.lease));
    end(&entry);
    assert_int_equal(expect_call(REMOTE, EXCHANGE_PUBLISH | EXCHANGE_RELEASE).lease_id, id);
    expect_call(NODE, EXCHANGE_RELEASE);
}

static void a_holder_without_an_entry_only_releases(void **state)
{
    (void)state;
    uint64_t id = hold_both_levels();
    end(NULL);
    assert_int_equal(expect_call(NODE, EXCHANGE_RELEASE).lease_id, id);
    assert_int_equal(expect_call(REMOTE, EXCHANGE_RELEASE).lease_id, id);
}

static void a_holder_renews_four_times_in_a_lease_time(void **state)
{
    (void)state;
    uint64_t id = hold_both_levels();
    for (int i = 0; i < 5; i++) {
        advance(LEASE_TIME / 4 - MILLISECOND);
        expect_silence();
        advance(MILLISECOND);
        assert_int_equal(expect_call(NODE, EXCHANGE_RENEW).lease_id, id);
        assert_int_equal(expect_call(REMOTE, EXCHANGE_RENEW).lease_id, id);
    }
    end(NULL);
    expect_call(NODE, EXCHANGE_RELEASE);
    expect_call(REMOTE, EXCHANGE_RELEASE);
}

static void a_reader_takes_no_remote_lease_and_publishes_nothing(void **state)
{
    (void)state;
    seek(&read_only);
    answer(NODE, CLAIM, granted);
    answer(REMOTE, POLL, vacant);
    expect_event(LEASE_COMPILE);
    end(&entry);
    expect_call(NODE, EXCHANGE_RELEASE);
}

static void a_compile_that_sought_no_lease_still_publishes(void **state)
{
    (void)state;
    lease_end(NULL, &writable, NULL);
    expect_silence();
    lease_end(NULL, &writable, &entry);
    assert_int_equal(expect_call(REMOTE, EXCHANGE_PUBLISH).lease_id, 0);
}

static void an_entry_that_comes_with_the_lease_spares_the_compile(void **state)
{
    (void)state;
    seek(&writable);
    answer(NODE, CLAIM, (struct remote_reply){.leased = true, .news = true});
    expect_event(LEASE_LOOK_AGAIN);
    end(NULL);
    expect_call(NODE, EXCHANGE_RELEASE);
}

static void taking_over_from_a_silent_neighbour_skips_the_remote_lease(void **state)
{
    (void)state;
    seek(&writable);
    answer(NODE, CLAIM, (struct remote_reply){.leased = true, .took_over = true});
    expect_event(LEASE_COMPILE);
    end(&entry);
    expect_call(REMOTE, EXCHANGE_PUBLISH);
    expect_call(NODE, EXCHANGE_RELEASE);
}

/* ---- The waiter. ---- */

static void the_second_seeker_waits_until_the_entry_comes(void **state)
{
    (void)state;
    wait_on_the_node();
    advance(10 * MILLISECOND);
    assert_int_equal(answer(NODE, POLL, taken), 0); /* a poll does not jump the queue */
    expect_event(LEASE_WAIT);
    advance(SECOND);
    answer(NODE, POLL, (struct remote_reply){.leased_elsewhere = true, .news = true});
    expect_event(LEASE_LOOK_AGAIN);
    assert_int_equal(world.node_waits, 1);
    assert_int_equal(world.remote_waits, 0);
    end(NULL);
}

/* A holder that released without an entry, died or let the lease expire all look like this. */
static void a_waiter_looks_again_when_the_lease_falls_vacant(void **state)
{
    (void)state;
    wait_on_the_node();
    advance(SECOND);
    answer(NODE, POLL, vacant);
    expect_event(LEASE_LOOK_AGAIN);
    end(NULL);
}

static void a_waiter_notices_an_entry_that_another_request_fetched(void **state)
{
    (void)state;
    wait_on_the_node();
    world.entry_is_in_memory = true;
    advance(SECOND);
    answer(NODE, POLL, taken);
    expect_event(LEASE_LOOK_AGAIN);
    end(NULL);
}

static void a_stale_entry_from_before_does_not_end_the_wait(void **state)
{
    (void)state;
    world.entry_is_in_memory = true;
    wait_on_the_node();
    end(NULL);
}

static void a_daemon_keeps_the_nodes_lease_while_it_waits_for_another_node(void **state)
{
    (void)state;
    seek(&writable);
    uint64_t id = answer(NODE, CLAIM, granted);
    answer(REMOTE, CLAIM, taken);
    expect_event(LEASE_WAIT);
    advance(LEASE_TIME / 4);
    answer(REMOTE, POLL, taken);
    expect_event(LEASE_WAIT);
    assert_int_equal(expect_call(NODE, EXCHANGE_RENEW).lease_id, id);
    assert_int_equal(world.node_waits, 0);
    assert_int_equal(world.remote_waits, 1);
    end(NULL);
    assert_int_equal(expect_call(NODE, EXCHANGE_RELEASE).lease_id, id);
}

/* Checks that the next poll comes after exactly `pause`, and answers the poll after `delay`. */
static void expect_poll(int64_t pause, int64_t delay)
{
    advance(pause - MILLISECOND);
    expect_silence();
    advance(MILLISECOND);
    assert_int_equal(world.call_count, world.calls_checked + 1);
    advance(delay);
    answer(NODE, POLL, taken);
    expect_event(LEASE_WAIT);
}

static void polls_slow_down_to_two_a_second(void **state)
{
    (void)state;
    wait_on_the_node();
    expect_poll(10 * MILLISECOND, 990 * MILLISECOND);
    expect_poll(110 * MILLISECOND, 20 * SECOND);
    expect_poll(500 * MILLISECOND, 0);
    end(NULL);
}

static void a_waiter_gives_up_on_a_holder_that_is_too_slow(void **state)
{
    (void)state;
    wait_on_the_node();
    advance(WAIT_LIMIT - SECOND);
    answer(NODE, POLL, taken);
    expect_event(LEASE_WAIT);
    advance(SECOND);
    answer(NODE, POLL, taken);
    expect_event(LEASE_GIVE_UP);
    advance(WAIT_LIMIT);
    expect_silence();
    end(&entry);
    assert_int_equal(expect_call(REMOTE, EXCHANGE_PUBLISH).lease_id, 0);
}

/* ---- Stores that fail. ---- */

static void an_unreachable_store_means_a_compile_and_one_warning(void **state)
{
    (void)state;
    seek(&writable);
    answer(NODE, CLAIM, granted);
    answer(REMOTE, CLAIM, (struct remote_reply){.trouble = &outage});
    expect_event(LEASE_COMPILE);
    char *warning = lease_take_warning(world.lease);
    assert_string_equal(warning, outage.text);
    free(warning);
    assert_null(lease_take_warning(world.lease));
    end(NULL);
    expect_call(NODE, EXCHANGE_RELEASE);
}

static void an_outage_ends_a_wait_and_the_first_warning_is_kept(void **state)
{
    (void)state;
    static const struct error damage = {ERROR_SERVICE, "a damaged entry"};
    seek(&writable);
    answer(NODE, CLAIM, granted);
    answer(REMOTE, CLAIM, (struct remote_reply){.leased_elsewhere = true, .trouble = &damage});
    expect_event(LEASE_WAIT);
    advance(SECOND);
    answer(REMOTE, POLL, (struct remote_reply){.trouble = &outage});
    expect_event(LEASE_LOOK_AGAIN);
    char *warning = lease_take_warning(world.lease);
    assert_string_equal(warning, damage.text);
    free(warning);
    end(NULL);
    expect_call(NODE, EXCHANGE_RELEASE);
}

static void a_slow_database_delays_a_compile_by_one_lease_time(void **state)
{
    (void)state;
    seek(&writable);
    advance(LEASE_TIME - MILLISECOND);
    expect_event(NO_EVENT);
    advance(MILLISECOND);
    expect_event(LEASE_COMPILE);
    answer(NODE, CLAIM, granted); /* too late to matter, but the lease must still be released */
    expect_silence();
    end(NULL);
    expect_call(NODE, EXCHANGE_RELEASE);
}

/* ---- Ending a lease while a reply is outstanding. The tests above end one in each other state. */

static void a_lease_ended_while_claiming_on_the_node_releases_a_late_grant(void **state)
{
    (void)state;
    seek(&writable);
    end(NULL);
    advance(LEASE_TIME);
    answer(NODE, CLAIM, granted);
    expect_call(NODE, EXCHANGE_RELEASE);
}

static void a_lease_ended_while_claiming_remotely_releases_both_levels(void **state)
{
    (void)state;
    seek(&writable);
    answer(NODE, CLAIM, granted);
    end(NULL);
    answer(REMOTE, CLAIM, granted);
    expect_call(NODE, EXCHANGE_RELEASE);
    expect_call(REMOTE, EXCHANGE_RELEASE);
}

static void a_lease_ended_during_a_poll_polls_no_more(void **state)
{
    (void)state;
    wait_on_the_node();
    advance(SECOND);
    end(NULL);
    answer(NODE, POLL, taken);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_seeker_compiles_without_a_remote_cache),
        TEST(a_holder_publishes_its_entry_and_releases_in_one_exchange),
        TEST(a_holder_without_an_entry_only_releases),
        TEST(a_holder_renews_four_times_in_a_lease_time),
        TEST(a_reader_takes_no_remote_lease_and_publishes_nothing),
        TEST(a_compile_that_sought_no_lease_still_publishes),
        TEST(an_entry_that_comes_with_the_lease_spares_the_compile),
        TEST(taking_over_from_a_silent_neighbour_skips_the_remote_lease),
        TEST(the_second_seeker_waits_until_the_entry_comes),
        TEST(a_waiter_looks_again_when_the_lease_falls_vacant),
        TEST(a_waiter_notices_an_entry_that_another_request_fetched),
        TEST(a_stale_entry_from_before_does_not_end_the_wait),
        TEST(a_daemon_keeps_the_nodes_lease_while_it_waits_for_another_node),
        TEST(polls_slow_down_to_two_a_second),
        TEST(a_waiter_gives_up_on_a_holder_that_is_too_slow),
        TEST(an_unreachable_store_means_a_compile_and_one_warning),
        TEST(an_outage_ends_a_wait_and_the_first_warning_is_kept),
        TEST(a_slow_database_delays_a_compile_by_one_lease_time),
        TEST(a_lease_ended_while_claiming_on_the_node_releases_a_late_grant),
        TEST(a_lease_ended_while_claiming_remotely_releases_both_levels),
        TEST(a_lease_ended_during_a_poll_polls_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
