/* Tests the reading of CPU and memory limits from cgroups, on a fake tree in a temporary
 * directory. */
#include <stdlib.h>

#include "common/files.h"
#include "server/daemon/resources.h"
#include "tests/testing.h"

static char root[] = "/tmp/warmjit-test-XXXXXX";

static void put(const char *group, const char *name, const char *text)
{
    char path[PATH_MAX];
    assert_true(path_format(path, "%s/%s", root, group) && directory_create(path));
    assert_true(path_format(path, "%s/%s/%s", root, group, name) &&
                file_replace(path, span_of(text)));
}

static void assert_limits(const char *membership, uint64_t cpus, uint64_t memory)
{
    struct resources resources = {64, 1000, 1000};
    resources_limit(&resources, span_of(membership), root);
    assert_int_equal(resources.cpus, cpus);
    assert_int_equal(resources.memory, memory);
}

static void the_tightest_ancestor_decides_in_version_2(void **state)
{
    (void)state;
    put("job", "cpu.max", "350000 100000\n");
    put("job", "memory.max", "500\n");
    put("job/step", "cpu.max", "max 100000\n");
    put("job/step", "memory.max", "700\n");
    assert_limits("0::/job/step\n", 4, 500);
    assert_limits("0::/\n", 64, 1000);
}

static void each_controller_has_its_own_tree_in_version_1(void **state)
{
    (void)state;
    put("cpu,cpuacct/a", "cpu.cfs_quota_us", "200000\n");
    put("cpu,cpuacct/a", "cpu.cfs_period_us", "100000\n");
    put("cpu,cpuacct", "cpu.cfs_quota_us", "-1\n");
    put("memory/b", "memory.limit_in_bytes", "300\n");
    assert_limits("9:pids:/x\n4:memory:/b\n2:cpu,cpuacct:/a\n", 2, 300);
}

static void the_page_cache_counts_as_available(void **state)
{
    (void)state;
    put("busy", "memory.max", "500\n");
    put("busy", "memory.current", "480\n");
    put("busy", "memory.stat", "anon 380\ninactive_file 70\nactive_file 30\n");
    struct resources resources = {64, 1000, 1000};
    resources_limit(&resources, span_of("0::/busy\n"), root);
    assert_int_equal(resources.available, 120);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_ancestor_decides_in_version_2),
        cmocka_unit_test(each_controller_has_its_own_tree_in_version_1),
        cmocka_unit_test(the_page_cache_counts_as_available),
    };
    int failures = mkdtemp(root) ? cmocka_run_group_tests(tests, NULL, NULL) : 1;
    directory_remove(root);
    return failures;
}
