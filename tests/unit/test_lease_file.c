/* Leases in a shared directory: server/share/file/lease.c on a real directory. Each node is one
 * opened store. The nodes share a fake clock, except where a test skews the holder's. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/files.h"
#include "server/share/file/lease.h"
#include "tests/testing.h"
#include "tests/unit/fake_clock.h"

#define LIFE (10 * SECOND)

static const struct lease_terms terms = {{{1}}, "first key", LIFE};
static const struct lease_terms other_terms = {{{2}}, "second key", LIFE};

static char root[PATH_MAX];
static struct shared_store *holder, *waiter, *bystander;
static struct error error;

static bool takes(struct shared_store *node, const struct lease_terms *wanted)
{
    bool taken;
    assert_true(file_lease_take(node, wanted, &taken, &error));
    return taken;
}

static bool sees_lease(struct shared_store *node, const struct lease_terms *wanted)
{
    bool leased;
    assert_true(file_lease_is_held(node, &wanted->key, &leased, &error));
    return leased;
}

/* Returns the path of `name` in the directory of the first key. The next call reuses the memory. */
static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    struct digest_text key = digest_hex(&terms.key);
    path_format(path, "%s/" SHARED_FORMAT "/%.2s/%s/%s", root, key.text, key.text, name);
    return path;
}

static bool exists(const char *name)
{
    return access(path_of(name), F_OK) == 0;
}

static void create(const char *name)
{
    assert_int_equal(close(creat(path_of(name), 0600)), 0);
}

static int set_up(void **state)
{
    (void)state;
    char url[PATH_MAX];
    strcpy(root, "/tmp/warmjit-file-lease-XXXXXX");
    assert_non_null(mkdtemp(root));
    path_format(url, "file://%s", root);
    holder = file_store.open(span_of(url), SECOND);
    waiter = file_store.open(span_of(url), SECOND);
    bystander = file_store.open(span_of(url), SECOND);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    file_store.close(holder);
    file_store.close(waiter);
    file_store.close(bystander);
    directory_remove(root);
    return 0;
}

static void the_first_node_gets_the_lease_and_the_second_waits(void **state)
{
    (void)state;
    assert_false(sees_lease(waiter, &terms));
    assert_true(takes(holder, &terms));
    assert_false(takes(waiter, &terms));
    assert_true(sees_lease(waiter, &terms));
    assert_true(takes(waiter, &other_terms));
}

static void a_release_without_an_entry_leaves_nothing_behind(void **state)
{
    (void)state;
    assert_true(takes(holder, &terms));
    assert_true(file_lease_release(holder, &terms, &error));
    assert_false(exists(""));
    assert_true(takes(waiter, &terms));
}

static void a_release_leaves_the_holders_entry(void **state)
{
    (void)state;
    const struct entry_id id = {terms.key, {{3}}};
    struct buffer manifests = {0};
    assert_true(takes(holder, &terms));
    assert_true(file_store.put(holder, &id, span_of("bytes"), &error));
    assert_true(file_lease_release(holder, &terms, &error));
    assert_false(sees_lease(waiter, &terms));
    assert_true(file_store.list(waiter, &id.key, &manifests, &error));
    assert_true(digest_is_listed(&id.manifest, buffer_span(&manifests)));
    buffer_free(&manifests);
}

static void a_dead_holders_lease_expires_one_life_after_it_is_first_seen(void **state)
{
    (void)state;
    assert_true(takes(holder, &terms));
    fake_now += 5 * LIFE;
    assert_false(takes(waiter, &terms));
    fake_now += LIFE - MILLISECOND;
    assert_false(takes(waiter, &terms));
    fake_now += MILLISECOND;
    assert_true(takes(waiter, &terms));
    assert_true(exists("lease.1"));
    assert_false(exists("lease.0"));
}

static void all_the_leases_of_a_dead_node_cost_one_wait(void **state)
{
    (void)state;
    assert_true(takes(holder, &terms));
    assert_true(takes(holder, &other_terms));
    assert_true(sees_lease(waiter, &terms));
    fake_now += LIFE;
    assert_true(takes(waiter, &other_terms));
}

static void renewals_keep_a_lease_however_the_clocks_differ(void **state)
{
    (void)state;
    for (int64_t skew = -50 * LIFE; skew <= 50 * LIFE; skew += 50 * LIFE) {
        fake_now += skew;
        assert_true(takes(holder, &terms));
        fake_now -= skew;
        for (int i = 0; i < 4; i++) {
            assert_true(sees_lease(waiter, &terms));
            fake_now += LIFE / 2 + skew;
            assert_true(file_lease_renew(holder, &terms, &error));
            fake_now -= skew;
        }
        fake_now += LIFE;
        assert_false(sees_lease(waiter, &terms));
        assert_true(file_lease_release(holder, &terms, &error));
    }
}

static void a_holder_that_was_too_slow_cannot_disturb_its_successor(void **state)
{
    (void)state;
    assert_true(takes(holder, &terms));
    assert_true(sees_lease(waiter, &terms));
    fake_now += LIFE;
    assert_true(takes(waiter, &terms));
    assert_true(file_lease_release(waiter, &terms, &error));
    assert_true(takes(bystander, &terms)); /* as lease.0, the name that the slow holder had */
    assert_true(file_lease_renew(holder, &terms, &error));
    assert_true(file_lease_release(holder, &terms, &error));
    assert_true(sees_lease(waiter, &terms));
}

static void a_lease_without_a_heartbeat_of_its_own_is_free(void **state)
{
    (void)state;
    assert_true(takes(holder, &terms));
    create("lease.1");
    assert_true(takes(waiter, &terms));
    assert_true(exists("lease.2"));
}

static void malformed_names_are_ignored(void **state)
{
    (void)state;
    assert_true(takes(holder, &terms));
    create("lease.");
    create("lease.5x");
    create("lease.fffffffffffffffe");
    create("alive.0.1");
    assert_false(takes(waiter, &terms));
}

static void an_unreachable_directory_gives_an_error_and_no_lease(void **state)
{
    (void)state;
    bool answer = true;
    assert_int_equal(rmdir(root), 0);
    assert_false(file_lease_is_held(holder, &terms.key, &answer, &error));
    assert_false(answer);
    assert_int_equal(close(creat(root, 0600)), 0);
    answer = true;
    assert_false(file_lease_take(holder, &terms, &answer, &error));
    assert_false(answer);
    assert_int_equal(error.kind, ERROR_SERVICE);
    assert_true(file_lease_renew(holder, &terms, &error));
    assert_true(file_lease_release(holder, &terms, &error));
    assert_int_equal(unlink(root), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_node_gets_the_lease_and_the_second_waits),
        TEST(a_release_without_an_entry_leaves_nothing_behind),
        TEST(a_release_leaves_the_holders_entry),
        TEST(a_dead_holders_lease_expires_one_life_after_it_is_first_seen),
        TEST(all_the_leases_of_a_dead_node_cost_one_wait),
        TEST(renewals_keep_a_lease_however_the_clocks_differ),
        TEST(a_holder_that_was_too_slow_cannot_disturb_its_successor),
        TEST(a_lease_without_a_heartbeat_of_its_own_is_free),
        TEST(malformed_names_are_ignored),
        TEST(an_unreachable_directory_gives_an_error_and_no_lease),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
