/* The scheduler and its jobs, with stand-ins for the runners and the leases. The stand-ins replace
 * runners.c and lease.c, which the linker then leaves in the archive. */
#include <stdlib.h>

#include "server/jobs/scheduler.h"
#include "server/runners/runners.h"
#include "server/share/lease.h"
#include "tests/testing.h"

enum { SLOTS = 2, KEY_COUNT = 128 };

/* A request's key is one letter. A capital letter stands for a runner that takes no slot. */
struct miss {
    struct job_waiter waiter;
    struct keyed_request keyed;
    unsigned endings;
    enum job_ending ending;
};

struct fake_run {
    struct run run;
    unsigned char key;
};

struct lease {
    lease_callback *callback;
    void *owner;
    bool is_sought;
};

static struct {
    struct fake_run *running[KEY_COUNT];
    char started[KEY_COUNT]; /* the keys, in the order in which their runs started */
    unsigned runs_alive;
    unsigned char unready_key;
    unsigned char changed_key; /* whose toolchain has changed */
    bool takes_leases;
    unsigned tests_running;
    bool is_short_of_memory;
    unsigned room; /* unless 0, the runner has memory for only this many runs */
    struct lease leases[KEY_COUNT];
} world;

static const struct error crash = {ERROR_WORKER_LOST, "the stand-in has crashed"};

/* ---- The stand-ins. ---- */

static bool is_ready(struct run_request *request)
{
    return request->keyed->key.bytes[0] != world.unready_key;
}

static bool lacks_memory(void)
{
    return world.room && world.runs_alive >= world.room;
}

static struct run *new_run(struct run_request *request, const struct keyed_request *keyed,
                           const struct load *load)
{
    (void)request, (void)load;
    struct fake_run *fake = NEW(struct fake_run);
    fake->key = keyed->key.bytes[0];
    world.runs_alive++;
    return &fake->run;
}

static bool start(struct run *run)
{
    struct fake_run *fake = (struct fake_run *)run;
    if (fake->key == world.changed_key)
        return false;
    world.running[fake->key] = fake;
    world.started[strlen(world.started)] = (char)fake->key;
    return true;
}

static void poll_run(struct run *run, const struct load *load)
{
    (void)run, (void)load;
}

static void kill_run(struct run *run, const struct error *error)
{
    world.running[((struct fake_run *)run)->key] = NULL;
    run->callbacks->ended(run->owner, NULL, error);
}

static void free_run(struct run *run)
{
    world.runs_alive--;
    free(run);
}

#define FAKE_FUNCTIONS                                                                            \
    .is_ready = is_ready, .new_run = new_run, .start = start, .poll = poll_run, .kill = kill_run, \
    .free_run = free_run, .lacks_memory = lacks_memory

const struct runner_ops *runner_for(const struct request *request)
{
    static const struct runner_ops with_slot = {.takes_slot = true, FAKE_FUNCTIONS};
    static const struct runner_ops without_slot = {FAKE_FUNCTIONS};
    if (CONTAINER_OF(request, struct keyed_request, request)->key.bytes[0] < 'a')
        return &without_slot;
    return &with_slot;
}

void runners_open(void (*progressed)(void), int64_t time_limit)
{
    (void)progressed, (void)time_limit;
}

unsigned runners_cores_in_tests(void)
{
    return world.tests_running;
}

void runners_use_idle_core(const struct load *load)
{
    (void)load;
}

struct lease *lease_seek(const struct sharing *sharing, const struct digest *key,
                         lease_callback *callback, void *owner)
{
    (void)sharing;
    if (!world.takes_leases)
        return NULL;
    world.leases[key->bytes[0]] = (struct lease){callback, owner, true};
    return &world.leases[key->bytes[0]];
}

char *lease_take_warning(struct lease *lease)
{
    (void)lease;
    return NULL;
}

void lease_end(struct lease *lease, const struct sharing *sharing, const struct entry_id *compiled)
{
    (void)sharing, (void)compiled;
    if (lease)
        lease->is_sought = false;
}

static bool can_spare(uint64_t size)
{
    (void)size;
    return !world.is_short_of_memory;
}

/* ---- Driving the scheduler. ---- */

static void turn_loop(void)
{
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void on_job_ended(struct job_waiter *waiter, const struct job_outcome *outcome)
{
    struct miss *miss = (struct miss *)waiter;
    miss->endings++;
    miss->ending = outcome->ending;
}

static struct miss *prepare(struct miss *miss, char key, uint64_t client)
{
    *miss = (struct miss){.waiter = {.request.keyed = &miss->keyed,
                                     .client = client,
                                     .miss_reason = span_of(""),
                                     .job_ended = on_job_ended}};
    miss->keyed.key.bytes[0] = (unsigned char)key;
    miss->keyed.request.cwd = span_of("/");
    return miss;
}

static void submit(struct miss *miss)
{
    scheduler_submit(&miss->waiter);
    turn_loop();
}

/* Submits a miss for each letter of `keys`, all from one client. */
static void submit_all(struct miss *misses, const char *keys)
{
    for (size_t i = 0; keys[i]; i++)
        submit(prepare(&misses[i], keys[i], 1));
}

static void predict_all(struct miss *misses, const char *keys)
{
    for (size_t i = 0; keys[i]; i++) {
        prepare(&misses[i], keys[i], 9)->waiter.request.forecast = 1;
        submit(&misses[i]);
    }
}

static void end_run(char key)
{
    struct fake_run *fake = world.running[(unsigned char)key];
    assert_non_null(fake);
    kill_run(&fake->run, &crash);
    turn_loop();
}

static void end_runs(const char *keys)
{
    for (; *keys; keys++)
        end_run(*keys);
}

static void tell_lease(char key, enum lease_event event)
{
    const struct lease *lease = &world.leases[(unsigned char)key];
    assert_true(lease->is_sought);
    lease->callback(lease->owner, event);
    turn_loop();
}

static int nothing_is_left(void **state)
{
    (void)state;
    bool is_clean = !scheduler_running() && !scheduler_queued() && !world.runs_alive;
    memset(&world, 0, sizeof world);
    return is_clean ? 0 : -1;
}

/* ---- The tests. ---- */

static void no_more_jobs_run_than_there_are_slots(void **state)
{
    (void)state;
    struct miss misses[3];
    submit_all(misses, "abc");
    assert_string_equal(world.started, "ab");
    assert_int_equal(scheduler_running(), SLOTS);
    assert_int_equal(scheduler_queued(), 1);
    end_run('b');
    assert_string_equal(world.started, "abc");
    end_runs("ac");
}

static void equal_keys_share_a_job_and_only_the_first_leads(void **state)
{
    (void)state;
    struct miss misses[2];
    submit_all(misses, "aa");
    end_run('a');
    assert_string_equal(world.started, "a");
    assert_true(misses[0].waiter.is_leader && !misses[1].waiter.is_leader);
    assert_true(misses[0].endings == 1 && misses[1].endings == 1);
}

static void no_waiter_is_called_back_from_within_submit(void **state)
{
    (void)state;
    struct miss miss;
    world.changed_key = 'a';
    scheduler_submit(&prepare(&miss, 'a', 1)->waiter);
    assert_int_equal(miss.endings, 0);
    turn_loop();
    assert_int_equal(miss.endings, 1);
    assert_int_equal(miss.ending, JOB_TOOLCHAIN_CHANGED);
}

static void a_live_request_does_not_wait_for_background_jobs(void **state)
{
    (void)state;
    struct miss background[3];
    struct miss live;
    for (size_t i = 0; i < COUNT_OF(background); i++) {
        prepare(&background[i], "xyz"[i], 1)->keyed.request.sharing.background = true;
        submit(&background[i]);
    }
    submit(prepare(&live, 'a', 2));
    assert_string_equal(world.started, "xya");
    end_run('x'); /* the live job has that slot now */
    assert_string_equal(world.started, "xya");
    end_runs("azy");
}

static void a_runner_that_takes_no_slot_starts_when_all_are_taken(void **state)
{
    (void)state;
    struct miss misses[4];
    submit_all(misses, "abcT");
    assert_string_equal(world.started, "abT");
    assert_int_equal(scheduler_running(), SLOTS);
    end_run('T');
    assert_string_equal(world.started, "abT");
    end_runs("abc");
}

static void a_request_that_is_not_ready_lets_others_pass(void **state)
{
    (void)state;
    struct miss misses[2];
    world.unready_key = 'a';
    submit_all(misses, "ab");
    assert_string_equal(world.started, "b");
    world.unready_key = 0;
    end_runs("ba");
}

static void a_failed_job_makes_the_next_compile_plain(void **state)
{
    (void)state;
    struct miss miss;
    submit_all(&miss, "a");
    end_run('a');
    assert_int_equal(miss.ending, JOB_FAILED);
    assert_true(miss.waiter.request.needs_plain_compile);
}

static void an_abandoned_job_is_killed_only_when_its_slot_is_wanted(void **state)
{
    (void)state;
    struct miss misses[2];
    struct miss late;
    submit_all(misses, "ab");
    scheduler_cancel(&misses[0].waiter);
    for (int i = 0; i < 3; i++)
        scheduler_tick(-1);
    assert_non_null(world.running['a']);
    submit_all(&late, "c");
    scheduler_tick(INT64_MAX);
    assert_non_null(world.running['a']);
    scheduler_tick(-1);
    turn_loop();
    assert_null(world.running['a']);
    assert_int_equal(misses[0].endings, 0);
    end_runs("bc");
}

static void a_job_that_watches_another_daemon_gives_up_its_slot(void **state)
{
    (void)state;
    struct miss misses[3];
    world.takes_leases = true;
    submit_all(misses, "abc");
    assert_false(world.leases['c'].is_sought);
    tell_lease('a', LEASE_WAIT);
    tell_lease('c', LEASE_COMPILE);
    tell_lease('b', LEASE_LOOK_AGAIN);
    tell_lease('a', LEASE_LOOK_AGAIN);
    assert_string_equal(world.started, "c");
    assert_int_equal(misses[0].ending, JOB_WAITED_ELSEWHERE);
    assert_int_equal(misses[1].ending, JOB_FOUND_ELSEWHERE);
    end_run('c');
    assert_false(world.leases['c'].is_sought);
}

static void a_request_waits_for_other_daemons_three_times_at_most(void **state)
{
    (void)state;
    struct miss miss;
    world.takes_leases = true;
    prepare(&miss, 'a', 1);
    for (int i = 0; i < 3; i++) {
        submit(&miss);
        tell_lease('a', LEASE_LOOK_AGAIN);
    }
    submit(&miss);
    assert_false(world.leases['a'].is_sought);
    end_run('a');
}

static void a_request_does_not_wait_twice_for_a_holder_that_is_too_slow(void **state)
{
    (void)state;
    struct miss miss;
    world.takes_leases = true;
    submit_all(&miss, "a");
    tell_lease('a', LEASE_WAIT);
    tell_lease('a', LEASE_GIVE_UP);
    assert_int_equal(miss.ending, JOB_HOLDER_TOO_SLOW);
    submit(&miss);
    assert_false(world.leases['a'].is_sought);
    end_run('a');
}

static void a_real_request_interrupts_the_youngest_prediction(void **state)
{
    (void)state;
    struct miss predictions[2];
    struct miss live;
    predict_all(predictions, "xy");
    submit_all(&live, "a");
    assert_string_equal(world.started, "xya");
    assert_null(world.running['y']);
    assert_int_equal(predictions[1].ending, JOB_REQUEUED);
    end_runs("xa");
}

static void predictions_wait_for_every_other_request(void **state)
{
    (void)state;
    struct miss live[2];
    struct miss prediction;
    struct miss background;
    submit_all(live, "ab");
    predict_all(&prediction, "x");
    prepare(&background, 'w', 2)->keyed.request.sharing.background = true;
    submit(&background);
    end_runs("ab");
    assert_string_equal(world.started, "abwx");
    end_runs("wx");
}

static void a_prediction_that_has_been_asked_for_is_not_interrupted(void **state)
{
    (void)state;
    struct miss predictions[2];
    struct miss live[3];
    predict_all(predictions, "xy");
    submit_all(live, "yab");
    assert_string_equal(world.started, "xya"); /* y counts as a live job, so b has no slot */
    assert_null(world.running['x']);
    scheduler_cancel(&predictions[1].waiter);
    turn_loop();
    end_runs("yab");
}

static void a_withdrawn_prediction_stops_at_once(void **state)
{
    (void)state;
    struct miss prediction;
    predict_all(&prediction, "x");
    scheduler_cancel(&prediction.waiter);
    turn_loop();
    assert_string_equal(world.started, "x");
    assert_null(world.running['x']);
}

static void predictions_use_only_spare_memory(void **state)
{
    (void)state;
    struct miss predictions[2];
    struct miss live;
    predict_all(predictions, "x");
    world.is_short_of_memory = true;
    predict_all(predictions + 1, "y");
    assert_int_equal(predictions[0].ending, JOB_REQUEUED);
    submit_all(&live, "a");
    assert_string_equal(world.started, "xa");
    world.is_short_of_memory = false;
    scheduler_tick(INT64_MAX);
    turn_loop();
    end_runs("ay");
}

static void a_real_request_takes_the_memory_of_a_prediction(void **state)
{
    (void)state;
    struct miss prediction;
    struct miss live;
    world.room = 1;
    predict_all(&prediction, "x");
    submit_all(&live, "a");
    assert_string_equal(world.started, "xa");
    assert_int_equal(prediction.ending, JOB_REQUEUED);
    end_run('a');
}

static void predictions_leave_a_core_to_the_self_test(void **state)
{
    (void)state;
    struct miss live;
    struct miss predictions[2];
    submit_all(&live, "a");
    predict_all(predictions, "x");
    world.tests_running = 1;
    predict_all(predictions + 1, "y");
    assert_int_equal(predictions[0].ending, JOB_REQUEUED);
    assert_string_equal(world.started, "ax");
    world.tests_running = 0;
    end_runs("ay");
}

static void a_prediction_passes_over_a_leased_key(void **state)
{
    (void)state;
    struct miss prediction;
    world.takes_leases = true;
    predict_all(&prediction, "x");
    tell_lease('x', LEASE_WAIT);
    assert_int_equal(prediction.ending, JOB_FOUND_ELSEWHERE);
    assert_false(world.leases['x'].is_sought);
}

static void a_request_that_only_waits_for_another_node_interrupts_nothing(void **state)
{
    (void)state;
    struct miss predictions[2];
    struct miss live;
    predict_all(predictions, "xy");
    world.takes_leases = true;
    submit_all(&live, "a");
    tell_lease('a', LEASE_WAIT);
    tell_lease('a', LEASE_LOOK_AGAIN);
    end_runs("xy");
}

#define TEST(name) cmocka_unit_test_teardown(name, nothing_is_left)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_more_jobs_run_than_there_are_slots),
        TEST(equal_keys_share_a_job_and_only_the_first_leads),
        TEST(no_waiter_is_called_back_from_within_submit),
        TEST(a_live_request_does_not_wait_for_background_jobs),
        TEST(a_runner_that_takes_no_slot_starts_when_all_are_taken),
        TEST(a_request_that_is_not_ready_lets_others_pass),
        TEST(a_failed_job_makes_the_next_compile_plain),
        TEST(an_abandoned_job_is_killed_only_when_its_slot_is_wanted),
        TEST(a_job_that_watches_another_daemon_gives_up_its_slot),
        TEST(a_request_waits_for_other_daemons_three_times_at_most),
        TEST(a_request_does_not_wait_twice_for_a_holder_that_is_too_slow),
        TEST(a_real_request_interrupts_the_youngest_prediction),
        TEST(predictions_wait_for_every_other_request),
        TEST(a_prediction_that_has_been_asked_for_is_not_interrupted),
        TEST(a_withdrawn_prediction_stops_at_once),
        TEST(predictions_use_only_spare_memory),
        TEST(a_real_request_takes_the_memory_of_a_prediction),
        TEST(predictions_leave_a_core_to_the_self_test),
        TEST(a_prediction_passes_over_a_leased_key),
        TEST(a_request_that_only_waits_for_another_node_interrupts_nothing),
    };
    scheduler_open(SLOTS, 0, can_spare);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
