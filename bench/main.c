/* The benchmark that `make bench` runs, from the root of the source tree.
 *
 *     bench             measures every group
 *     bench GROUP...    measures the named groups
 *     bench page        measures the rows of docs/reference/performance.md, and rewrites its table
 *
 * warmjit and its baseline take turns within one run, so that both meet the same noise. Each group
 * has its own daemon and an empty cache. Figures are medians, unless a row says p99. */
#include <stdlib.h>

#include "bench/ahead_program.h"
#include "bench/direct.h"
#include "bench/groups.h"
#include "bench/page.h"
#include "bench/rewrite.h"
#include "bench/series.h"

struct group {
    const char *name;
    void (*run)(void);
};

static const struct group groups[] = {
    {"hits", bench_hits},
    {"peers", bench_peers},
    {"first", bench_first_run},
    {"misses", bench_misses},
    {"libraries", bench_libraries},
    {"nvcc", bench_nvcc},
    {"nvcc-new", bench_nvcc_new},
    {"nvcc-frameworks", bench_nvcc_frameworks},
    {"cupy", bench_cupy},
    {"load", bench_load},
    {"scale", bench_scale},
    {"network", bench_network},
    {"cluster", bench_cluster},
    {"s3", bench_object_store},
    {"warm", bench_warm},
    {"rewrite", bench_rewrite},
    {"upkeep", bench_upkeep},
    {"memory", bench_memory},
    {"ahead", bench_ahead},
    {"programs", bench_programs},
    {"generators", bench_generators},
    {"first-python", bench_first_python},
    {"python-api", bench_python_api},
};

static const struct group page_groups[] = {
    {"first", bench_first_run_for_page},
    {"misses", bench_misses_for_page},
    {"nvcc", bench_nvcc_for_page},
    {"cupy", bench_cupy},
};

static void run_group(const struct group *group)
{
    harness_use_cache(group->name);
    group->run();
    WARMJIT("stop");
}

static void run_named(const char *name)
{
    if (strcmp(name, "page") == 0) {
        for (size_t i = 0; i < COUNT_OF(page_groups); i++)
            run_group(&page_groups[i]);
        page_write();
        return;
    }
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (strcmp(name, groups[i].name) == 0) {
            run_group(&groups[i]);
            return;
        }
    }
    die("there is no group called %s", name);
}

int main(int argc, char **argv)
{
    /* The benchmark starts itself with these options, where a measurement needs a new process. */
    if (argc == 4 && strcmp(argv[1], "--repeat") == 0)
        return repeat_directly(argv[2], (int)strtol(argv[3], NULL, 10));
    if (argc >= 6 && strcmp(argv[1], "--series") == 0)
        return run_series(argv + 2);
    if (argc >= 5 && strcmp(argv[1], "--ranks") == 0)
        return run_ranks(argv + 2);
    if (argc >= 4 && strcmp(argv[1], "--time-in") == 0)
        return time_command_in(argv[2], argv + 3);
    if (argc == 5 && strcmp(argv[1], "--program") == 0)
        return ahead_program_run(argv + 2);
    harness_open();
    direct_open_nvrtc();
    for (int i = 1; i < argc; i++)
        run_named(argv[i]);
    if (argc == 1) {
        for (size_t i = 0; i < COUNT_OF(groups); i++)
            run_group(&groups[i]);
    }
    table_write_chart(harness_built("bench/chart.svg"));
    return EXIT_SUCCESS;
}
