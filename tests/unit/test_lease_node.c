/* Leases among the daemons of one node: server/share/node_lease.c on a real directory. This process
 * is one daemon, and a forked child is its neighbour. Tasks run at once, with no database thread.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "server/base/task.h"
#include "server/cache/index.h"
#include "server/share/node_lease.h"
#include "tests/testing.h"

#define LEASE_TIME (600 * SECOND)

enum { LEASE_ID = 7, OTHER_LEASE_ID = 8 };

static const struct digest leased_key = {{1}};
static char directory[PATH_MAX];
static char lease_path[PATH_MAX];
static pid_t neighbour;
static int neighbour_socket;
static bool database_has_entry;
static unsigned rereads;

/* ---- Stand-ins for what node_lease.c calls. ---- */

void task_on_database(struct task *task, task_step *work, task_step *done)
{
    work(task);
    done(task);
}

void task_free(struct task *task)
{
    free(task);
}

const struct remote_settings *remote_settings(void)
{
    static const struct remote_settings settings = {.lease_time = LEASE_TIME};
    return &settings;
}

void index_manifests(const struct digest *key, struct buffer *ids)
{
    (void)key, (void)ids;
}

bool store_has_others(const struct digest *key, struct span known)
{
    (void)known;
    return database_has_entry && digest_equal(key, &leased_key);
}

void index_reread(const struct digest *key)
{
    assert_true(digest_equal(key, &leased_key));
    rereads++;
}

/* ---- The two daemons. ---- */

static void copy_reply(void *copy, const struct remote_reply *reply)
{
    *(struct remote_reply *)copy = *reply;
}

static struct remote_reply ask_as(uint64_t lease_id, unsigned steps)
{
    struct remote_reply reply;
    node_lease_ask(steps, &leased_key, lease_id, copy_reply, &reply);
    return reply;
}

static struct remote_reply ask(unsigned steps)
{
    return ask_as(LEASE_ID, steps);
}

static _Noreturn void run_neighbour(int fd)
{
    unsigned steps;
    while (read(fd, &steps, sizeof steps) == sizeof steps) {
        struct remote_reply reply = ask(steps);
        if (write(fd, &reply, sizeof reply) != sizeof reply)
            break;
    }
    _exit(0);
}

static struct remote_reply neighbour_asks(unsigned steps)
{
    struct remote_reply reply;
    assert_int_equal(write(neighbour_socket, &steps, sizeof steps), sizeof steps);
    assert_int_equal(read(neighbour_socket, &reply, sizeof reply), sizeof reply);
    return reply;
}

static void kill_neighbour(void)
{
    if (!neighbour)
        return;
    kill(neighbour, SIGKILL);
    waitpid(neighbour, NULL, 0);
    neighbour = 0;
}

/* Dates the lease's file as if its holder had last renewed the lease `age` ago. */
static void age_lease(int64_t age)
{
    int64_t expiry = clock_wall() - age + LEASE_TIME;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {expiry / SECOND, expiry % SECOND}};
    assert_int_equal(utimensat(AT_FDCWD, lease_path, times, 0), 0);
}

static bool lease_file_exists(void)
{
    return access(lease_path, F_OK) == 0;
}

static int set_up(void **state)
{
    (void)state;
    int ends[2];
    strcpy(directory, "/tmp/warmjit-node-lease-XXXXXX");
    assert_non_null(mkdtemp(directory));
    path_format(lease_path, "%s/lease-%s", directory, digest_hex(&leased_key).text);
    node_leases_open(directory);
    database_has_entry = false;
    rereads = 0;
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    neighbour = fork();
    assert_true(neighbour >= 0);
    if (neighbour == 0) {
        close(ends[0]);
        run_neighbour(ends[1]);
    }
    close(ends[1]);
    neighbour_socket = ends[0];
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    ask(EXCHANGE_RELEASE);
    kill_neighbour();
    close(neighbour_socket);
    directory_remove(directory);
    return 0;
}

/* ---- Tests. ---- */

static void the_first_daemon_gets_the_lease_and_the_second_waits(void **state)
{
    (void)state;
    assert_false(ask(EXCHANGE_PEEK).leased_elsewhere);
    assert_false(lease_file_exists());
    struct remote_reply first = neighbour_asks(EXCHANGE_LEASE);
    assert_true(first.leased && !first.leased_elsewhere && !first.took_over);
    struct remote_reply second = ask(EXCHANGE_LEASE);
    assert_true(!second.leased && second.leased_elsewhere);
    assert_true(ask(EXCHANGE_PEEK).leased_elsewhere);
}

static void a_release_without_an_entry_frees_the_lease(void **state)
{
    (void)state;
    assert_true(neighbour_asks(EXCHANGE_LEASE).leased);
    neighbour_asks(EXCHANGE_RELEASE);
    assert_false(lease_file_exists());
    struct remote_reply reply = ask(EXCHANGE_PEEK | EXCHANGE_FETCH);
    assert_true(!reply.leased_elsewhere && !reply.news);
    assert_int_equal(rereads, 1); /* the holder may have replaced an entry under the same id */
    assert_true(ask(EXCHANGE_LEASE).leased);
}

static void a_waiter_learns_of_the_holders_entry(void **state)
{
    (void)state;
    assert_true(neighbour_asks(EXCHANGE_LEASE).leased);
    database_has_entry = true;
    neighbour_asks(EXCHANGE_RELEASE);
    assert_true(ask(EXCHANGE_PEEK | EXCHANGE_FETCH).news);
    assert_int_equal(rereads, 1);
}

static void the_lease_of_a_killed_holder_is_free_at_once(void **state)
{
    (void)state;
    assert_true(neighbour_asks(EXCHANGE_LEASE).leased);
    kill_neighbour();
    assert_false(ask(EXCHANGE_PEEK).leased_elsewhere);
    struct remote_reply reply = ask(EXCHANGE_LEASE);
    assert_true(reply.leased && !reply.took_over);
}

static void an_expired_lease_is_taken_over_and_its_old_holder_cannot_release_it(void **state)
{
    (void)state;
    assert_true(neighbour_asks(EXCHANGE_LEASE).leased);
    age_lease(LEASE_TIME / 2);
    assert_true(ask(EXCHANGE_PEEK).leased_elsewhere);
    age_lease(LEASE_TIME + 2 * SECOND);
    assert_false(ask(EXCHANGE_PEEK).leased_elsewhere);
    struct remote_reply reply = ask(EXCHANGE_LEASE);
    assert_true(reply.leased && reply.took_over);
    neighbour_asks(EXCHANGE_RELEASE);
    assert_true(neighbour_asks(EXCHANGE_PEEK).leased_elsewhere);
}

static void a_renewal_keeps_a_slow_holders_lease(void **state)
{
    (void)state;
    assert_true(neighbour_asks(EXCHANGE_LEASE).leased);
    age_lease(LEASE_TIME + 2 * SECOND);
    neighbour_asks(EXCHANGE_RENEW);
    assert_true(ask(EXCHANGE_LEASE).leased_elsewhere);
}

static void a_clock_that_was_set_back_does_not_prolong_a_lease(void **state)
{
    (void)state;
    assert_true(neighbour_asks(EXCHANGE_LEASE).leased);
    age_lease(-SECOND * 2 * 60 * 60);
    assert_true(ask(EXCHANGE_LEASE).took_over);
}

static void a_daemon_does_not_wait_for_its_own_lease(void **state)
{
    (void)state;
    assert_true(ask(EXCHANGE_LEASE).leased);
    struct remote_reply reply = ask_as(OTHER_LEASE_ID, EXCHANGE_LEASE | EXCHANGE_PEEK);
    assert_true(!reply.leased && !reply.leased_elsewhere);
    ask_as(OTHER_LEASE_ID, EXCHANGE_RELEASE);
    assert_true(neighbour_asks(EXCHANGE_PEEK).leased_elsewhere);
}

static void nobody_waits_where_no_lease_file_can_be_created(void **state)
{
    (void)state;
    assert_int_equal(rmdir(directory), 0);
    struct remote_reply reply = ask(EXCHANGE_LEASE);
    assert_true(!reply.leased && !reply.leased_elsewhere);
}

static void a_starting_daemon_removes_only_the_leases_of_the_dead(void **state)
{
    (void)state;
    char other_file[PATH_MAX];
    path_format(other_file, "%s/daemon.log", directory);
    assert_int_equal(close(creat(other_file, 0600)), 0);
    assert_true(neighbour_asks(EXCHANGE_LEASE).leased);
    node_leases_open(directory);
    assert_true(lease_file_exists());
    kill_neighbour();
    node_leases_open(directory);
    assert_false(lease_file_exists());
    assert_int_equal(access(other_file, F_OK), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_daemon_gets_the_lease_and_the_second_waits),
        TEST(a_release_without_an_entry_frees_the_lease),
        TEST(a_waiter_learns_of_the_holders_entry),
        TEST(the_lease_of_a_killed_holder_is_free_at_once),
        TEST(an_expired_lease_is_taken_over_and_its_old_holder_cannot_release_it),
        TEST(a_renewal_keeps_a_slow_holders_lease),
        TEST(a_clock_that_was_set_back_does_not_prolong_a_lease),
        TEST(a_daemon_does_not_wait_for_its_own_lease),
        TEST(nobody_waits_where_no_lease_file_can_be_created),
        TEST(a_starting_daemon_removes_only_the_leases_of_the_dead),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
