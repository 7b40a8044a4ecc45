#include "server/daemon/resources.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"

enum {
    USUAL_STACK = 8 << 20,
    /* Enough for the daemon's own files, a few compilers and compiles, and 16 clients at a time. */
    FEWEST_DESCRIPTORS = 64,
};

#define READING_LIFETIME (20 * MILLISECOND)

/* cpu_set_t stops at 1,024 processors. */
typedef cpu_set_t wide_cpu_set[8];

void resources_reclaim(void)
{
    /* The kernel narrows this to the cgroup's cpuset. */
    wide_cpu_set all;
    memset(all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, all);
    syscall(SYS_set_mempolicy, 0, NULL, 0);

    static const unsigned limits[] = {RLIMIT_NOFILE, RLIMIT_AS,    RLIMIT_DATA,
                                      RLIMIT_CPU,    RLIMIT_FSIZE, RLIMIT_NPROC};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i], &limit) == 0) {
            limit.rlim_cur = limit.rlim_max;
            setrlimit(limits[i], &limit);
        }
    }

    /* The stack's limit is not raised all the way, since it is also the size of each thread's
     * stack. */
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < USUAL_STACK) {
        stack.rlim_cur = MIN(stack.rlim_max, USUAL_STACK);
        setrlimit(RLIMIT_STACK, &stack);
    }
}

bool resources_check_descriptors(struct error *error)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= FEWEST_DESCRIPTORS)
        return true;
    return error_set(error, ERROR_SERVICE,
                     "the limit on open files is %lu, and the daemon needs %d file descriptors; "
                     "raise 'ulimit -n'",
                     files.rlim_cur, FEWEST_DESCRIPTORS);
}

/* The first or the second number in a file; 0 for "max", "-1" or no file. */
static uint64_t read_number(const char *directory, const char *name, bool second)
{
    char path[PATH_MAX];
    struct buffer text = {0};
    long long number = 0;
    if (path_format(path, "%s/%s", directory, name) && file_read(path, &text)) {
        const char *digits = text.data;
        if (second)
            digits += strcspn(digits, " ");
        number = strtoll(digits, NULL, 10);
    }
    buffer_free(&text);
    return (uint64_t)MAX(number, 0);
}

/* A `limit` of 0 means no limit. */
static void lower(uint64_t *value, uint64_t limit)
{
    if (limit && limit < *value)
        *value = limit;
}

/* The number after `key` in a file of such pairs, or 0. */
static uint64_t read_statistic(const char *directory, const char *name, const char *key)
{
    char path[PATH_MAX];
    struct buffer text = {0};
    uint64_t number = 0;
    if (path_format(path, "%s/%s", directory, name))
        file_read(path, &text);
    for (struct span rest = buffer_span(&text); rest.size && !number;) {
        struct span line = span_cut(&rest, '\n');
        if (span_starts(line, span_of(key)))
            number = strtoull(line.data + strlen(key), NULL, 10);
    }
    buffer_free(&text);
    return number;
}

/* The page cache counts as available, since the kernel reclaims it before killing any process. */
static void limit_memory(struct resources *resources, const char *group, const char *limit_file,
                         const char *usage_file, const char *const cache_keys[2])
{
    uint64_t limit = read_number(group, limit_file, false);
    if (!limit)
        return;
    uint64_t usage = read_number(group, usage_file, false);
    uint64_t room = limit + read_statistic(group, "memory.stat", cache_keys[0]) +
                    read_statistic(group, "memory.stat", cache_keys[1]);
    lower(&resources->memory, limit);
    if (room > usage)
        lower(&resources->available, room - usage);
    else
        lower(&resources->available, 1);
}

static uint64_t cores(uint64_t quota, uint64_t period)
{
    if (!period)
        return 0;
    return (quota + period - 1) / period;
}

/* Tries the files of both cgroup versions. A file that is missing sets no limit. */
static void limit_by_group(struct resources *resources, const char *group)
{
    limit_memory(resources, group, "memory.max", "memory.current",
                 (const char *[]){"active_file ", "inactive_file "});
    limit_memory(resources, group, "memory.limit_in_bytes", "memory.usage_in_bytes",
                 (const char *[]){"total_active_file ", "total_inactive_file "});
    lower(&resources->cpus,
          cores(read_number(group, "cpu.max", false), read_number(group, "cpu.max", true)));
    lower(&resources->cpus, cores(read_number(group, "cpu.cfs_quota_us", false),
                                  read_number(group, "cpu.cfs_period_us", false)));
}

void resources_limit(struct resources *resources, struct span membership, const char *root)
{
    while (membership.size) {
        struct span path = span_cut(&membership, '\n'); /* id:controllers:path */
        span_cut(&path, ':');
        struct span controllers = span_cut(&path, ':');
        if (controllers.size && !span_contains(controllers, "cpu") &&
            !span_contains(controllers, "memory"))
            continue;
        for (;; path.size = path_directory(path).size - 1) {
            char group[PATH_MAX];
            if (path_format(group, "%s/%.*s%.*s", root, SPAN_ARG(controllers), SPAN_ARG(path)))
                limit_by_group(resources, group);
            if (!path_directory(path).size)
                break;
        }
    }
}

struct resources resources_find(void)
{
    struct resources resources = {
        .cpus = 1,
        .memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
    };
    resources.available = resources.memory;
    lower(&resources.available, read_statistic("/proc", "meminfo", "MemAvailable:") << 10);
    wide_cpu_set allowed;
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0)
        resources.cpus = (uint64_t)CPU_COUNT_S(sizeof allowed, allowed);
    struct buffer membership = {0};
    if (file_read("/proc/self/cgroup", &membership))
        resources_limit(&resources, buffer_span(&membership), "/sys/fs/cgroup");
    buffer_free(&membership);
    return resources;
}

/* A reading takes dozens of files, and the scheduler asks in each pass. So a recent reading is good
 * enough to say yes, though not to say no. */
bool resources_can_spare(uint64_t size)
{
    static struct resources last;
    static int64_t good_until;
    int64_t now = clock_now();
    if (now >= good_until || last.available <= size + last.memory / 10) {
        last = resources_find();
        good_until = now + READING_LIFETIME;
    }
    return last.available > size + last.memory / 10;
}
